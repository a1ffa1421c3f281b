// The side panel: the obligations of a line, one obligation, or one pattern.
"use strict";

const MOST_LISTED = 200;
const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// An obligation's steps are numbered, and those of its patterns lettered.
function labelledSteps(obligation, patterns) {
  const letter = (index) => (index < 26 ? "" : letter(Math.floor(index / 26) - 1)) + String.fromCharCode(65 + (index % 26));
  const own = (obligation?.steps ?? []).map((step, index) => ({ step, label: String(index + 1), owner: obligation }));
  const cited = patterns.flatMap((owner) => owner.steps.map((step) => ({ step, owner })));
  return own.concat(cited.map((each, index) => ({ ...each, label: letter(index) })));
}

function stepList(view, owner) {
  const items = view.steps.map((each, index) => {
    if (each.owner !== owner) return null;
    const link = { href: view.linkToStep(index), "aria-current": index === view.stepIndex ? "step" : undefined };
    const place = element("small", {}, `${each.step.file}:${each.step.line} in ${each.step.inFunction}`);
    return element("li", {}, element("a", link, stepNote(each.step, each.label), place));
  });
  return element("ol", { class: "steps" }, items);
}

function patternSection(view, pattern) {
  const count = `Pattern ${pattern.id} settles ${plural(pattern.settles, "obligation")}`;
  const settled = pattern.settled.map(([id, file, line, text]) =>
    element("li", {}, element("a", { href: linkTo({ file, line }, { id }) }, quoted(text))),
  );
  const rest = pattern.settles - settled.length;
  return element(
    "section",
    { class: "proof" },
    element("p", {}, element("b", {}, "Why no test can: "), quoted(pattern.explanation)),
    stepList(view, pattern),
    element(
      "details",
      { open: view.obligation ? undefined : "" },
      element("summary", {}, `${count} · ${pattern.about.join(" · ")}`),
      element("ul", { class: "list" }, settled, rest > 0 && element("li", {}, `and ${rest} more`)),
    ),
  );
}

function obligationPanel(view, measured) {
  const { id, criterion, status, variables, tests, excuse, input, line } = view.obligation;
  const isUnmeasured = status === "unknown" && !measured.includes(criterion);
  const about = [criterion, ...variables, id].join(" · ");
  return [
    element("h2", {}, badge(status, ` ${STATUSES[status].name}`), " ", element("small", {}, about)),
    stepList(view, view.obligation),
    view.patterns.map((pattern) => patternSection(view, pattern)),
    status === "unknown" &&
      element("p", {}, `${isUnmeasured ? "Not measured" : "No test has run this"}, and not proved infeasible.`),
    tests.length > 0 && element("p", {}, `Covered by ${tests.join(", ")}.`),
    input && [element("p", {}, `The generated ${input.name} ran this:`), element("pre", { class: "input" }, input.code)],
    excuse && element("p", { class: "excuse" }, excuse),
    element("p", {}, element("a", { href: linkTo(view.obligation) }, `All obligations of line ${line}`)),
  ];
}

function linePanel(line, obligations) {
  if (!obligations.length) {
    const hint = "Choose a mark in the margin, or press n for the next obligation.";
    return [element("h2", {}, `Line ${line}`), element("p", {}, `Nothing shown starts here. ${hint}`)];
  }
  const rank = (each) => Object.keys(STATUSES).indexOf(each.status);
  const items = obligations.toSorted((a, b) => rank(a) - rank(b)).slice(0, MOST_LISTED).map((each) => {
    const text = [badge(each.status), " ", quoted(describe(each)), " ", element("small", {}, each.criterion)];
    return element("li", {}, element("a", { href: linkTo(each, { id: each.id }), title: STATUSES[each.status].name }, text));
  });
  const rest = obligations.length - items.length;
  return [
    element("h2", {}, `Line ${line} starts ${plural(obligations.length, "obligation")}`),
    element("ul", { class: "list" }, items, rest > 0 && element("li", {}, `and ${rest} more; narrow the filters`)),
  ];
}
