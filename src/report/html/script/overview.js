// The header, and the table of releases that a page of several opens on.

const KINDS = ["ignored", "mismatched", "breaking", "inactive", "overridden", "unknown", "used"];
const OUTCOMES = ["passed", "failed", "error"];

const countOf = (release, kind) => release.counts.find(([own]) => own === kind)?.[1] ?? 0;
const kindName = (kind) => (kind === "breaking" ? "would stop working" : kind);

// A run that passes may still have findings, and says so.
function stateOf(outcome, findings) {
  if (outcome === "error") return ["error", "error"];
  if (outcome === "failed") return ["failed", `failed: ${plural(findings, "finding")}`];
  return findings ? ["warning", plural(findings, "finding")] : ["passed", "no findings"];
}

function drawHeader(subjects, outcome, title, summary) {
  const total = (of) => subjects.reduce((sum, release) => sum + of(release), 0);
  const [kind, words] = stateOf(outcome, total((release) => release.findings));
  byId("title").replaceChildren(make("span", title));
  Object.assign(byId("state"), { className: `badge ${kind}`, textContent: words });
  byId("summary").textContent = summary;
  document.title = `${subjects.length === 1 ? subjects[0].title : plural(subjects.length, "release")}: ${words} · helm values-why`;
  const counts = KINDS.map((verdict) => [verdict, total((release) => countOf(release, verdict))]);
  const buttons = counts.filter(([, number]) => number).map(([verdict, number]) => {
    const button = make(`button.badge.${verdict}`, `${number} ${kindName(verdict)}`);
    button.dataset.verdict = verdict;
    button.title = "Show only these values";
    return button;
  });
  byId("filters").replaceChildren(...buttons);
}

function worstFirst(a, b) {
  const weights = (release) => [OUTCOMES.indexOf(release.outcome), countOf(release, "ignored") + countOf(release, "mismatched") + countOf(release, "breaking"), release.findings, Number(release.base !== "unchanged")];
  const [first, second] = [releases[a], releases[b]].map(weights);
  return second.map((weight, at) => weight - first[at]).find(Boolean) ?? a - b;
}

function drawOverview() {
  const [only, query] = [verdictFilter(), (address().q ?? "").trim().toLowerCase()];
  const text = (release) => [release.title, release.chart, release.declared, ...release.items.flatMap((item) => item.paths)].join(" ");
  const isWanted = (release) => (!only.length || only.some((kind) => countOf(release, kind))) && (!query || text(release).toLowerCase().includes(query));
  const kinds = KINDS.filter((kind) => releases.some((release) => countOf(release, kind)));
  const row = (number) => {
    const release = releases[number];
    const name = Object.assign(make("a", release.title), { href: href({ release: releaseIds[number], only: address().only }) });
    const worst = release.outcome === "error" || release.findings ? [...sharedError(release), ...release.items][0] : null;
    return make(
      "tr",
      make("td", name, make("small.clamp", [release.chart, release.declared].filter(Boolean).join(" · "))),
      make("td", release.base !== "unchanged" && badge(...stateOf(release.outcome, release.findings)), release.base && [" ", badge("changed", release.base)]),
      kinds.map((kind) => make(`td.number.${kind}`, countOf(release, kind) || "")),
      make("td.worst", worst && make("span.clamp", worst.title && make("code", worst.title), " ", worst.message)),
    );
  };
  const rows = [...releases.keys()].filter((number) => isWanted(releases[number])).sort(worstFirst).map(row);
  const head = make("tr", make("th", "Release"), make("th", "State"), kinds.map((kind) => make("th.number", kindName(kind))), make("th.worst", "First finding"));
  const table = rows.length ? make("table", make("thead", head), make("tbody", rows)) : make("p.empty", "No release matches.");
  byId("overview").replaceChildren(make("div.pane", table, run.general.map(itemCard)));
}
