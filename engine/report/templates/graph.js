// Lays out and draws one function's blocks.
"use strict";

const BOX = { height: 22, rankGap: 30, gap: 14, letter: 6.7, longest: 26, lane: 2 };

const shape = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function labelOf(block) {
  const text = block.text.length > BOX.longest ? `${block.text.slice(0, BOX.longest - 1)}…` : block.text;
  const lines = block.lines.length > 1 ? `${block.lines[0]}–${block.lines.at(-1)}` : block.lines.join("");
  return `${lines} ${text}`.trim();
}

// Reverse postorder, in which only the edges that close loops point backwards.
function orderBlocks(blocks) {
  const seen = new Set();
  const finished = [];
  blocks.forEach((_, root) => {
    const stack = seen.has(root) ? [] : [root];
    seen.add(root);
    while (stack.length) {
      const next = blocks[stack.at(-1)].next.findLast((each) => !seen.has(each));
      if (next === undefined) {
        finished.push(stack.pop());
      } else {
        seen.add(next);
        stack.push(next);
      }
    }
  });
  return finished.reverse();
}

// Layers by longest path. An edge gets a narrow cell in each layer that it crosses, so it passes between boxes.
function layOut(blocks) {
  const order = orderBlocks(blocks);
  const position = new Map(order.map((block, index) => [block, index]));
  const isForward = (from, to) => position.get(from) < position.get(to);
  const cells = blocks.map((block) => ({ rank: 0, width: labelOf(block).length * BOX.letter + 16, above: [], x: 0 }));
  for (const from of order) {
    for (const to of blocks[from].next.filter((to) => isForward(from, to))) {
      cells[to].rank = Math.max(cells[to].rank, cells[from].rank + 1);
    }
  }
  const layers = [];
  const place = (cell) => ((layers[cell.rank] ??= []).push(cell), cell);
  order.forEach((block) => place(cells[block]));
  const lanes = new Map(); // Edges to one block share their lanes, which keeps a large function narrow.
  const edges = order.flatMap((from) =>
    [...new Set(blocks[from].next)].map((to) => {
      const forward = isForward(from, to);
      const [top, bottom] = forward ? [cells[from].rank + 1, cells[to].rank - 1] : [cells[to].rank, cells[from].rank];
      const through = [];
      for (let rank = top; rank <= bottom; rank++) {
        const key = `${to} ${rank} ${forward}`;
        if (!lanes.has(key)) lanes.set(key, place({ rank, width: BOX.lane, above: [], x: 0 }));
        through.push(lanes.get(key));
      }
      const chain = forward ? [cells[from], ...through, cells[to]] : through;
      chain.slice(1).forEach((cell, index) => cell.above.includes(chain[index]) || cell.above.push(chain[index]));
      if (!forward && through.length) through[0].beside = cells[to];
      return { from, to, forward, through: forward ? through : through.reverse() };
    }),
  );
  layers.forEach(spread);
  return { cells, edges, all: layers.flat() };
}

// Puts each cell under the mean of those above it, then parts the ones that overlap.
function spread(layer) {
  for (const cell of layer) cell.x = cell.above.reduce((sum, each) => sum + each.x, 0) / (cell.above.length || 1);
  // A loop's way back runs on the outer side of its head.
  for (const cell of layer.filter((each) => each.beside)) {
    const head = cell.beside;
    const isLeftmost = !layer.some((each) => each.width > BOX.lane && each.x < head.x);
    cell.x = head.x + (isLeftmost ? -1 : 1) * (head.width / 2 + BOX.gap + BOX.lane);
  }
  const runs = [];
  for (const cell of layer.sort((a, b) => a.x - b.x)) {
    let run = { cells: [cell], width: cell.width + BOX.gap, left: cell.x - (cell.width + BOX.gap) / 2 };
    while (runs.length && runs.at(-1).left + runs.at(-1).width > run.left) {
      const before = runs.pop();
      const cells = before.cells.concat(run.cells);
      const left = (before.left * before.cells.length + (run.left - before.width) * run.cells.length) / cells.length;
      run = { cells, width: before.width + run.width, left };
    }
    runs.push(run);
  }
  for (let { cells, left } of runs) {
    for (const cell of cells) {
      cell.x = left + (cell.width + BOX.gap) / 2;
      left += cell.width + BOX.gap;
    }
  }
}

const topOf = (cell) => cell.rank * (BOX.height + BOX.rankGap);

function curveOf({ forward, through }, from, to) {
  let [x, y] = [from.x, topOf(from) + BOX.height];
  let path = `M${x},${y}`;
  const curve = (toX, toY, leaving, arriving) => {
    path += `C${x},${y + leaving} ${toX},${toY - arriving} ${toX},${toY}`;
    [x, y] = [toX, toY];
  };
  const pull = BOX.rankGap / 2;
  through.forEach((lane, index) => {
    if (forward) curve(lane.x, topOf(lane), pull, pull);
    else curve(lane.x, topOf(lane) + BOX.height, index ? -pull : pull, -pull);
    path += `V${(y += forward ? BOX.height : -BOX.height)}`;
  });
  curve(to.x, topOf(to), forward ? pull : -pull, pull);
  return path;
}

class GraphPane {
  constructor(container) {
    this.container = container;
  }

  show(blocks, file) {
    this.blocks = blocks;
    if (!blocks.length) return this.container.replaceChildren();
    const { cells, edges, all } = layOut(blocks);
    this.edges = new Map(
      edges.map((edge) => {
        const [from, { labels, next }] = [cells[edge.from], blocks[edge.from]];
        const own = labels.filter((_, outcome) => next[outcome] === edge.to);
        const label = own.length > 2 ? `${own[0]} and ${own.length - 1} more` : own.join(", ");
        const toward = edge.through[0] ?? cells[edge.to];
        const isSwitch = next.length > 2;
        const [x, below] = isSwitch ? [toward.x, BOX.rankGap - 6] : [(from.x + toward.x) / 2, BOX.rankGap / 2 + 3];
        const text = label && shape("text", { x, y: topOf(from) + BOX.height + below }, label.replaceAll("case ", ""));
        const line = shape("path", { d: curveOf(edge, from, cells[edge.to]), "marker-end": "url(#arrow)" });
        return [`${blocks[edge.from].id} ${blocks[edge.to].id}`, shape("g", { class: "edge" }, line, text)];
      }),
    );
    this.boxes = blocks.map((block, index) => {
      const { x, width } = cells[index];
      const y = topOf(cells[index]);
      return shape(
        "a",
        { class: "block", href: block.lines.length ? linkTo({ file, line: block.lines[0] }) : undefined, tabindex: -1 },
        shape("title", {}, block.text),
        shape("rect", { x: x - width / 2, y, width, height: BOX.height, rx: block.labels.length ? 11 : 3 }),
        shape("text", { x, y: y + 15 }, labelOf(block)),
        shape("text", { class: "tag", x: x + width / 2 - 4, y: y - 3 }),
      );
    });
    const extreme = (pick, value) => all.reduce((best, cell) => pick(best, value(cell)), 0);
    const left = extreme(Math.min, (cell) => cell.x - cell.width / 2) - 20;
    const width = extreme(Math.max, (cell) => cell.x + cell.width / 2) + 20 - left;
    const height = extreme(Math.max, topOf) + BOX.height + 40;
    const head = { id: "arrow", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 7, markerHeight: 7, orient: "auto" };
    const arrow = shape("marker", { ...head, markerUnits: "userSpaceOnUse" }, shape("path", { d: "M0,0L8,4L0,8z" }));
    const frame = { width, height, viewBox: `${left} -20 ${width} ${height}` };
    this.container.replaceChildren(shape("svg", frame, arrow, [...this.edges.values()], this.boxes));
  }

  light(path, steps, currentBlock) {
    if (!this.blocks.length) return;
    for (const [key, edge] of this.edges) edge.classList.toggle("on-path", path.edges.has(key));
    this.boxes.forEach((box, index) => {
      const block = this.blocks[index].id;
      const labels = steps.filter(({ step }) => step.spots.some(([own]) => own === block)).map(({ label }) => label);
      box.classList.toggle("on-path", path.blocks.has(block));
      box.classList.toggle("step", labels.length > 0);
      box.lastChild.textContent = labels.join(" ");
    });
    const inner = this.boxes[this.blocks.findIndex(({ id }) => id === currentBlock)].getBoundingClientRect();
    const outer = this.container.getBoundingClientRect();
    this.container.scrollTop += inner.top - outer.top - outer.height / 2;
    this.container.scrollLeft += inner.left + inner.width / 2 - outer.left - outer.width / 2;
  }
}
