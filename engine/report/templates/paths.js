// Chooses which of a function's blocks to light, and which to draw.
"use strict";

const MOST_BLOCKS = 200;
const BLOCKS_AROUND = 50;
const HUB_EDGES = 8;

// A step's spots are [block, node, outcome]. The path takes each step in turn, from the entry if there is only one,
// and passes no block that assigns to `variables` by name. It says nothing of whether the conditions can all hold.
function pathThrough(blocks, steps, variables) {
  const path = { blocks: new Set(), edges: new Set() };
  let [at, node] = steps.length > 1 ? steps[0].spots[0] : [0, -1];
  steps.forEach((step, index) => {
    const isBarred = (block) => index > 0 && blocks[block].writes.some((name) => variables.includes(name));
    const isHere = (spot) => spot[0] === at && (spot[1] > node || (!index && spot[1] === node));
    const cameBy = new Map();
    let spot = step.spots.find(isHere);
    for (const queue = [at]; !spot && queue.length; ) {
      const from = queue.shift();
      for (const to of blocks[from].next.filter((each) => !cameBy.has(each))) {
        cameBy.set(to, from);
        spot ??= step.spots.find(([block]) => block === to);
        if (!isBarred(to)) queue.push(to);
      }
    }
    for (let block = spot?.[0]; cameBy.has(block); ) {
      const from = cameBy.get(block);
      path.blocks.add(from);
      path.edges.add(`${from} ${block}`);
      block = from === at ? undefined : from;
    }
    const [block, own, outcome] = spot ?? step.spots[0];
    path.blocks.add(block);
    if (outcome !== null) path.edges.add(`${block} ${blocks[block].next[outcome]}`);
    [at, node] = outcome === null ? [block, own] : [blocks[block].next[outcome], -1];
  });
  return path;
}

// All the blocks, or for a very large function those near `centres`. Each keeps its number as `id`.
function blocksToDraw(blocks, centres) {
  const kept = new Set(blocks.length > MOST_BLOCKS ? centres : blocks.keys());
  const neighbours = blocks.map((block) => new Set(block.next));
  blocks.forEach((block, from) => block.next.forEach((to) => neighbours[to].add(from)));
  const most = kept.size + BLOCKS_AROUND;
  for (const block of kept) {
    if (kept.size < most && neighbours[block].size < HUB_EDGES) neighbours[block].forEach((each) => kept.add(each));
  }
  const position = new Map([...kept].sort((a, b) => a - b).map((id, index) => [id, index]));
  return [...position.keys()].map((id) => {
    const { next, labels } = blocks[id];
    const stays = (_, outcome) => kept.has(next[outcome]);
    return { ...blocks[id], id, next: next.filter(stays).map((to) => position.get(to)), labels: labels.filter(stays) };
  });
}
