// The page's data, its address, and the one way in which elements are made.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const unpacked = new Map();

// A negative number names an entry of the pool, which is shared by all that name it.
function unpack(value) {
  if (!(value < 0)) return value;
  const entry = data.pool[-value - 1];
  if (typeof entry === "string") return entry;
  if (!unpacked.has(value)) unpacked.set(value, Array.isArray(entry[0]) ? record(entry) : entry.map(unpack));
  return unpacked.get(value);
}

// A field is unpacked when it is first read, so that an overview does not pay for the releases in it.
const shapes = new Map();

function shapeOf(names) {
  const field = (name, at) => [name, { get() { return unpack(this.entry[at + 1]); } }];
  if (!shapes.has(names)) shapes.set(names, Object.defineProperties({}, Object.fromEntries(unpack(names).split(" ").map(field))));
  return shapes.get(names);
}

function record(entry) {
  const fields = Object.create(shapeOf(entry[0][0]));
  fields.entry = entry;
  return fields;
}

// A flag has no line.
const spell = (place) => place?.join(":");

const run = unpack(data.run);
const releases = data.releases.map(unpack);

// Text only ever becomes a text node, so nothing in the data can act as markup.
function make(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

const badge = (kind, text = kind) => make(`span.badge.${kind}`, text);
const plural = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

// What is selected stands after the `#`, so that a link, a reload and Back all work.
const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function href(fields) {
  const present = Object.entries(fields).filter(([, value]) => value || value === 0);
  return "#" + new URLSearchParams(present).toString().replace(/%2F/g, "/");
}

// The address of another selection in the same release, with the same filters.
function selecting(selection) {
  const { release, only, q } = address();
  return href({ release, only, q, ...selection });
}

// A link to a selection. A click builds the address anew, since the filters may have changed since it was drawn.
function link(name, selection, ...children) {
  const element = make(name, ...children);
  element.href = href({ release: shown?.id, ...selection });
  element.selection = selection;
  return element;
}

const keyLink = (path) => link("a.key", { key: path }, path);

// The model of the release that is on the page, if one is.
let shown = null;
