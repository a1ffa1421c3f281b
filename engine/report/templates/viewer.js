// The viewer's state is its address: a file and line, perhaps an obligation or a pattern, and one of its steps.
"use strict";

const sourcePane = new SourcePane(byId("source"));
const graphPane = new GraphPane(byId("graph"));
let view = null;

function passesFilters(obligation) {
  const [criterion, wanted] = [byId("criterion").value, byId("filter").value.trim()];
  return (
    (!criterion || obligation.criterion === criterion) &&
    byId(`show-${obligation.status}`)?.checked !== false &&
    (!wanted || obligation.id === wanted || describe(obligation).includes(wanted))
  );
}

async function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const place = { file: fields.get("file") ?? (await loadIndex()).starts[0]?.[0], line: Number(fields.get("line")) || 1 };
  const home = await loadPartAt(place.file, place.line);
  const obligation = home.obligations.find((each) => each.id === fields.get("id"));
  const patterns = obligation?.patterns ?? [home.patterns.get(fields.get("pattern"))].filter(Boolean);
  const steps = labelledSteps(obligation, patterns);
  const stepIndex = Math.max(0, Math.min(Number(fields.get("step")) || 0, steps.length - 1));
  const shown = steps[stepIndex]?.step ?? place;
  const linkToStep = (step) => linkTo(place, { id: obligation?.id, pattern: fields.get("pattern"), step });
  const part = await loadPartAt(shown.file, shown.line);
  const isGone = !obligation && !patterns.length && (fields.has("id") || fields.has("pattern"));
  return { place, home, part, obligation, patterns, steps, stepIndex, shown, linkToStep, isGone };
}

async function render() {
  const address = location.hash;
  const [index, fresh] = [await loadIndex(), await readAddress()];
  if (address !== location.hash) return;
  const hasMoved = fresh.part !== view?.part;
  view = fresh;
  const { part, shown } = view;
  const visible = part.obligations.filter(passesFilters);
  byId("file").textContent = part.file;
  document.title = `${part.file}: pathproof`;
  sourcePane.show(part, index.starts);
  if (hasMoved) sourcePane.showVerdicts(visible, index.measured);
  const panel = view.obligation
    ? obligationPanel(view, index.measured)
    : view.patterns.length
      ? view.patterns.map((pattern) => patternSection(view, pattern))
      : linePanel(shown.line, visible.filter((each) => each.line === shown.line));
  const gone = view.isGone && element("p", { class: "excuse" }, "What this link names is no longer here.");
  byId("panel").replaceChildren(element("div", {}, gone, panel));
  const functions = index.functions.filter(([, number]) => index.starts[number][0] === part.file);
  const name = shown.inFunction ?? (functions.findLast(([, , line]) => line <= shown.line) ?? functions[0])?.[0];
  if (hasMoved) byId("function").replaceChildren(...functions.map(([own, , line]) => new Option(own, line)));
  byId("function").selectedIndex = functions.findIndex(([own]) => own === name);
  lightSteps(name);
}

function lightSteps(name) {
  const { part, shown, obligation } = view;
  const blocks = part.graphs.get(name) ?? [];
  const drawn = view.steps.filter(({ step }) => step.file === part.file && step.inFunction === name && step.spots.length);
  const owner = view.steps[view.stepIndex]?.owner;
  const followed = drawn.filter((each) => each.owner === owner).map(({ step }) => step);
  const path = pathThrough(blocks, followed, owner === obligation ? (obligation?.variables ?? []) : []);
  const current = shown.spots?.[0]?.[0] ?? Math.max(0, blocks.findIndex((block) => block.lines.at(-1) >= shown.line));
  const chosen = blocksToDraw(blocks, [current, ...path.blocks]);
  graphPane.show(chosen, part.file);
  graphPane.light(path, drawn, current);
  const share = chosen.length < blocks.length && `${chosen.length} of ${blocks.length} blocks`;
  const hint = followed.length > 0 && "thick: a shortest path, conditions unchecked";
  byId("caption").textContent = blocks.length ? [name, share, hint].filter(Boolean).join(" · ") : "";
  sourcePane.light(view.steps, [...path.blocks].flatMap((block) => blocks[block].lines), shown.line);
}

// Goes on into the following parts and files.
async function goToObligation(direction, isWanted) {
  const { starts } = await loadIndex();
  const { home, obligation, place } = await readAddress();
  const isAhead = obligation
    ? (_, index) => (index - home.obligations.indexOf(obligation)) * direction > 0
    : (each) => (each.line - place.line) * direction >= 0;
  for (let number = home.number; number in starts; number += direction) {
    const all = (await loadPart(number)).obligations;
    const ahead = (number === home.number ? all.filter(isAhead) : all).filter(isWanted).filter(passesFilters);
    const found = ahead.at(direction > 0 ? 0 : -1);
    if (found) return void (location.hash = linkTo(found, { id: found.id }));
  }
}

async function goToStep(direction) {
  const { steps, stepIndex, linkToStep } = await readAddress();
  if (steps[stepIndex + direction]) location.hash = linkToStep(stepIndex + direction);
}

function refresh() {
  render().catch((error) => byId("panel").replaceChildren(element("p", { role: "alert" }, error.message)));
}

Object.assign(keys, {
  n: () => goToObligation(1, () => true),
  p: () => goToObligation(-1, () => true),
  g: () => goToObligation(1, (each) => each.status === "unknown" || each.status === "feasible"),
  i: () => goToObligation(1, (each) => each.patterns.length > 0),
  "]": () => goToStep(1),
  "[": () => goToStep(-1),
  u: () => (location.href = "index.html"),
  Escape: () => view && (location.hash = linkTo(view.shown)),
});

for (const status of ["unknown", "infeasible", "excused", "covered"]) {
  const box = element("input", { type: "checkbox", id: `show-${status}`, checked: "" });
  byId("statuses").append(element("label", {}, box, badge(status, ` ${STATUSES[status].name}`)));
}
byId("filters").addEventListener("submit", (event) => {
  event.preventDefault();
  byId("source").focus();
  keys.n();
});
byId("filters").addEventListener("input", (event) => {
  if (event.target.id === "function") {
    location.hash = linkTo({ file: view.part.file, line: event.target.value });
  } else {
    view = null;
    refresh();
  }
});
addEventListener("hashchange", refresh);
refresh();
