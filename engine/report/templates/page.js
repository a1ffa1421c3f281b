// What both pages share: building elements, keys, and the theme.
"use strict";

const byId = (id) => document.getElementById(id);

// Children that are strings become text, never markup.
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) {
    if (child) node.append(child);
  }
  return node;
}

const element = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);

const keys = { "/": () => byId("filter").focus(), t: switchTheme };

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input[type=search], select")) {
    if (event.key === "Escape") event.target.blur();
  } else if (Object.hasOwn(keys, event.key)) {
    event.preventDefault();
    keys[event.key]();
  }
});

function switchTheme() {
  const root = document.documentElement;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("pathproof-theme", root.dataset.theme);
}

try {
  document.documentElement.dataset.theme = localStorage.getItem("pathproof-theme") ?? "";
} catch {
  // CI servers show reports in sandboxed frames, which have no storage.
}
document.addEventListener("DOMContentLoaded", () => byId("theme").addEventListener("click", switchTheme));
