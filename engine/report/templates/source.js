// The source pane: highlighted C, verdicts in the margin, and the lit steps.
"use strict";

const ROWS_PER_GROUP = 50;
const KEYWORDS = `auto bool break case char const continue default do double else enum extern float for goto if inline
  int long register restrict return short signed sizeof static struct switch typedef union unsigned void volatile while`;
const TOKEN_KINDS = {
  comment: String.raw`/\*[^]*?\*/|//.*`,
  string: String.raw`"(?:[^"\\\n]|\\[^])*"|'(?:[^'\\\n]|\\.)*'`,
  directive: String.raw`^[ \t]*#[ \t]*\w+`,
  keyword: String.raw`\b(?:${KEYWORDS.split(/\s+/).join("|")})\b`,
  literal: String.raw`\b\d[\w.']*`,
};
const TOKEN = new RegExp(Object.values(TOKEN_KINDS).map((each) => `(${each})`).join("|"), "gm");

// For each line, its pieces as [text, kind].
function tokenize(lines) {
  const text = lines.join("\n");
  const rows = [[]];
  const add = (piece, kind) => {
    piece.split("\n").forEach((own, index) => {
      if (index) rows.push([]);
      if (own) rows.at(-1).push([own, kind]);
    });
  };
  let end = 0;
  for (const found of text.matchAll(TOKEN)) {
    add(text.slice(end, found.index), "");
    add(found[0], Object.keys(TOKEN_KINDS)[found.slice(1).findIndex(Boolean)]);
    end = found.index + found[0].length;
  }
  add(text.slice(end), "");
  return rows;
}

// Columns count code points, as Python's do.
function codeOf(pieces, steps = []) {
  const nodes = [];
  let column = 1;
  for (const [text, kind] of pieces) {
    const letters = [...text];
    const edges = steps.flatMap((step) => [step.column - column, step.column + step.width - column]);
    const cuts = [...new Set([0, ...edges.filter((at) => at > 0 && at < letters.length)])].sort((a, b) => a - b);
    cuts.forEach((cut, index) => {
      const own = letters.slice(cut, cuts[index + 1]).join("");
      const isLit = steps.some((step) => step.column <= column + cut && column + cut < step.column + step.width);
      nodes.push(isLit || kind ? element(isLit ? "mark" : "span", { class: kind }, own) : own);
    });
    column += letters.length;
  }
  return element("code", {}, nodes);
}

class SourcePane {
  constructor(container) {
    this.container = container;
    this.lit = new Set();
  }

  show(part, starts) {
    if (this.part === part) return;
    this.part = part;
    this.lit.clear();
    this.pieces = tokenize(part.lines);
    this.rows = this.pieces.map((pieces, index) => {
      const line = part.first + index;
      const number = element("a", { class: "number", href: linkTo({ ...part, line }), tabindex: -1 }, String(line));
      return element("div", { class: "row" }, number, element("span", { class: "margin" }), codeOf(pieces));
    });
    const neighbour = (offset, text) => {
      const [file, line] = starts[part.number + offset] ?? [];
      return file === part.file && element("a", { class: "more", href: linkTo({ file, line }) }, text);
    };
    const missing = !part.lines.length && element("p", {}, "The source could not be read when this report was made.");
    // The browser lays out only the groups in view, so it must be told their size.
    const groups = [...Map.groupBy(this.rows, (_, index) => Math.floor(index / ROWS_PER_GROUP)).values()].map((rows) =>
      element("div", { class: "group", style: `--rows: ${rows.length}` }, rows),
    );
    const widest = part.lines.reduce((most, line) => Math.max(most, line.replaceAll("\t", " ".repeat(8)).length), 0);
    const children = [neighbour(-1, "↑ Earlier lines"), missing, groups, neighbour(1, "↓ Later lines")];
    this.container.replaceChildren(element("div", { class: "rows", style: `--columns: ${widest}` }, children));
  }

  showVerdicts(obligations, measured) {
    const byLine = Map.groupBy(obligations, (each) => each.line);
    this.rows.forEach((row, index) => {
      const here = byLine.get(this.part.first + index) ?? [];
      const groups = Map.groupBy(here, (each) => each.status);
      const present = Object.keys(STATUSES).filter((status) => groups.has(status));
      const isGap = here.some((each) => each.status === "unknown" && measured.includes(each.criterion));
      row.dataset.status = present.find((status) => status !== "unknown" || isGap) ?? "";
      const label = present.map((status) => `${groups.get(status).length} ${STATUSES[status].name}`).join(", ");
      const badges = present.map((status) => badge(status, groups.get(status).length));
      const link = { href: linkTo(here[0] ?? this.part), title: label, "aria-label": label };
      row.children[1].replaceChildren(here.length ? element("a", link, badges) : "");
    });
  }

  // Each of `steps` is { step, label }.
  light(steps, pathLines, currentLine) {
    for (const index of this.lit) {
      this.rows[index].className = "row";
      this.rows[index].lastChild.replaceWith(codeOf(this.pieces[index]));
    }
    this.lit.clear();
    const rowAt = (line) => {
      const row = this.rows[line - this.part.first];
      if (row) this.lit.add(line - this.part.first);
      return row;
    };
    for (const line of pathLines) rowAt(line)?.classList.add("on-path");
    const here = steps.filter(({ step }) => step.file === this.part.file);
    for (const [line, own] of Map.groupBy(here, ({ step }) => step.line)) {
      if (!rowAt(line)) continue;
      const code = codeOf(this.pieces[line - this.part.first], own.map(({ step }) => step));
      const alike = [...Map.groupBy(own, ({ step }) => step).values()];
      const notes = alike.map((group) => stepNote(group[0].step, ...group.map(({ label }) => label)));
      code.append(element("span", { class: "notes" }, notes));
      rowAt(line).lastChild.replaceWith(code);
    }
    const current = rowAt(currentLine);
    current?.classList.add("current");
    const [inner, outer] = [current?.getBoundingClientRect(), this.container.getBoundingClientRect()];
    if (inner && (inner.top < outer.top || inner.bottom > outer.bottom - 60)) {
      this.container.scrollTop += inner.top - outer.top - outer.height / 3;
    }
  }
}

const badge = (status, text = "") => element("span", { class: `badge ${status}` }, STATUSES[status].sign + text);
const stepNote = (step, ...labels) =>
  element("span", { class: "note" }, labels.map((label) => [element("b", {}, label), " "]), quoted(step.phrase));

// Explanations put source text between backticks.
const quoted = (text) => text.split("`").map((piece, index) => (index % 2 ? element("samp", {}, piece) : piece));
