"use strict";

const releases = [...document.querySelectorAll(".release")];

function wire(release) {
  const all = (selector) => [...release.querySelectorAll(selector)];
  const [cards, lines, keys] = [all(".verdicts .card"), all(".manifests .code > div"), all("button[data-value]")];
  const [status, next] = [release.querySelector("[role=status]"), release.querySelector(".next")];
  const pane = release.querySelector(".manifests .scroll");
  // The first line of each run of lit lines, and which of them is in view.
  let stops = [];
  let stop = 0;

  function scrollTo(number) {
    stop = number % stops.length;
    pane.scrollTop += stops[stop].getBoundingClientRect().top - pane.getBoundingClientRect().top - pane.clientHeight / 3;
  }

  function choose(value) {
    all(".lit, .chosen").forEach((element) => element.classList.remove("lit", "chosen"));
    all(`[data-value="${value}"]`).forEach((part) => part.classList.add("chosen"));
    all(".verdicts .card:not([hidden])").forEach((card) => (card.hidden = true));
    cards[value].hidden = false;

    const lit = cards[value].dataset.lines.split(" ").map((number) => lines[number - 1]).filter(Boolean);
    lit.forEach((line) => line.classList.add("lit"));
    stops = lit.filter((line) => !line.previousElementSibling?.classList.contains("lit"));
    if (lines.length) status.textContent = `${lit.length || "no"} ${lit.length > 1 ? "lines hold" : "line holds"} this value`;
    next.hidden = stops.length < 2;
    if (stops.length) scrollTo(0);

    // The values are one stop for the Tab key.
    const key = keys.find((key) => key.dataset.value === value);
    keys.forEach((other) => (other.tabIndex = other === key ? 0 : -1));
    key.closest("details").open = true;
    key.focus({ preventScroll: true });
    key.parentElement.scrollIntoView({ block: "nearest" });
  }

  release.addEventListener("click", ({ target }) => {
    const value = target.dataset.value ?? target.dataset.goes;
    if (value) choose(value);
    if (target === next) scrollTo(stop + 1);
  });
  release.addEventListener("keydown", (event) => {
    const at = keys.indexOf(event.target);
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: keys.length - 1 }[event.key];
    if (at < 0 || !keys[to]) return;
    event.preventDefault();
    choose(keys[to].dataset.value);
  });
  if (keys.length) keys[0].tabIndex = 0;
}

releases.forEach(wire);

const picker = document.getElementById("release");
const show = () => releases.forEach((release, number) => (release.hidden = number !== picker.selectedIndex));
picker?.addEventListener("change", show);
// A reload may bring the earlier choice back.
if (picker) addEventListener("pageshow", show);
