// Loads the files that html_parts.py writes, each once.
"use strict";

const STATUSES = {
  contradicted: { sign: "‼", name: "covered, though proved infeasible" },
  unknown: { sign: "○", name: "to test" },
  feasible: { sign: "◇", name: "feasible, to test" },
  infeasible: { sign: "✕", name: "infeasible" },
  excused: { sign: "≈", name: "excused" },
  covered: { sign: "✓", name: "covered" },
};

const loading = new Map();
const receivers = new Map();

function received(name, data) {
  receivers.get(name)(data);
}

function load(name, prepare) {
  if (!loading.has(name)) {
    const arrival = new Promise((resolve, reject) => {
      receivers.set(name, resolve);
      const script = element("script", { src: `parts/${name}.js` });
      script.onerror = () => reject(new Error(`Cannot load parts/${name}.js. Copy the report's whole folder.`));
      document.head.append(script);
    });
    loading.set(name, arrival.then(prepare));
  }
  return loading.get(name);
}

const loadIndex = () => load("index", (index) => index);

async function loadPartAt(file, line) {
  const { starts } = await loadIndex();
  const number = starts.findLastIndex(([own, first]) => own === file && first <= Math.max(line, 1));
  if (number < 0) throw new Error(`This report has nothing on ${file}.`);
  return loadPart(number);
}

async function loadPart(number) {
  const [file, first] = (await loadIndex()).starts[number];
  return load(String(number), (data) => {
    const steps = data.steps.map(([file, line, column, width, inFunction, phrase, spots]) => {
      return { file, line, column, width, inFunction, phrase, spots };
    });
    const stepsOf = (numbers) => numbers.map((each) => steps[each]);
    const patterns = new Map(
      Object.entries(data.patterns).map(([id, each]) => [id, { ...each, id, steps: stepsOf(each.steps) }]),
    );
    const obligations = data.obligations.map(([id, criterion, status, variables, own, cited, tests, excuse, input]) => ({
      ...{ id, criterion, status, variables, tests, file },
      line: steps[own[0]]?.line ?? first,
      steps: stepsOf(own),
      patterns: cited.map((name) => patterns.get(name)),
      excuse: excuse && data.excuses[excuse],
      input: input && { name: input, code: data.inputs[input] },
    }));
    const graphs = new Map(Object.entries(data.graphs));
    return { number, file, first, lines: data.lines, obligations, patterns, graphs };
  });
}

// A link names where its item is filed, so it survives a new report.
function linkTo(place, more = {}) {
  const fields = { file: place.file, line: place.line, ...more };
  const given = Object.entries(fields).filter(([, value]) => value !== undefined && value !== null);
  return `#${new URLSearchParams(given).toString().replaceAll("%2F", "/")}`;
}

function describe(obligation) {
  const place = (step) => (step.file === obligation.file ? "line " : `${step.file}:`) + step.line;
  const steps = obligation.steps.map((step, index) => (index ? `${step.phrase} at ${place(step)}` : step.phrase));
  return (obligation.variables.length ? `${obligation.variables.join(", ")}: ` : "") + steps.join(", then ");
}
