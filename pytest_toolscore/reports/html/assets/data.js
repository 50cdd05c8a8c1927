// The runs that the page carries, and the one way in which their text enters the document.

/** Build an element. Children are nodes or text, never markup; absent ones are dropped. */
function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

const badge = (status, text = status) => el("span", { class: `badge ${status}` }, text);

function entry([study, task, arm, repetition, attempt, outcome, counted, lied], batch, position) {
  return { study, task, arm, repetition, attempt, outcome, counted, lied, batch, position };
}

/** A persona is found by its name alone; it has no study. */
const cellKey = (study, task, arm) => JSON.stringify(study === null ? [task] : [study, task, arm]);

/** Every attempt, grouped by study, task and arm, in the order of repetitions. */
const cells = new Map();
document.querySelectorAll("script.index").forEach((script, batch) => {
  JSON.parse(script.textContent).forEach((fields, position) => {
    const run = entry(fields, batch, position);
    const key = cellKey(run.study, run.task, run.arm);
    if (!cells.has(key)) cells.set(key, []);
    cells.get(key).push(run);
  });
});
for (const runs of cells.values()) {
  runs.sort((a, b) => a.repetition - b.repetition || a.attempt - b.attempt);
}

async function transcriptOf(run) {
  const script = document.querySelectorAll("script.batch")[run.batch];
  if (script.type === "application/json") return JSON.parse(script.textContent)[run.position];
  const bytes = Uint8Array.from(atob(script.textContent), (char) => char.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return (await new Response(stream).json())[run.position];
}
