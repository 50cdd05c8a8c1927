// The task-by-arm grid: worst tasks first, a page at a time, moved through with the arrow keys.

const PAGE = 50;

function tasksOf(study) {
  const tasks = new Map();
  for (const attempts of cells.values()) {
    const { study: own, task: name, arm } = attempts[0];
    if (own !== study) continue;
    if (!tasks.has(name)) tasks.set(name, { name, arms: new Map(), runs: 0, passes: 0, lies: 0 });
    const task = tasks.get(name);
    const runs = attempts.filter((run) => run.counted);
    task.arms.set(arm, runs);
    task.runs += runs.length;
    task.passes += runs.filter((run) => run.outcome === "pass").length;
    task.lies += runs.filter((run) => run.lied).length;
  }
  const byName = new Intl.Collator("en", { numeric: true }).compare;
  return [...tasks.values()].sort(
    (a, b) => a.passes / a.runs - b.passes / b.runs || b.lies - a.lies || byName(a.name, b.name),
  );
}

function gridCell(study, task, arm) {
  const runs = task.arms.get(arm);
  if (!runs?.length) return el("td", { class: "quiet absent" }, "no runs");
  const count = (outcome) => runs.filter((run) => run.outcome === outcome).length;
  const seen = ["pass", "fail", "error", "unknown"].filter(count);
  const lies = runs.filter((run) => run.lied).length;
  const words = seen.map((outcome) => `${count(outcome)} ${outcome}`);
  if (lies) words.push(`${lies} false success${lies > 1 ? "es" : ""}`);
  const others = seen.filter((outcome) => outcome === "error" || outcome === "unknown");
  const aside = lies ? words.at(-1) : others.map((name) => `${count(name)} ${name}`).join(", ");
  const button = el(
    "button",
    {
      class: `cell ${seen.length > 1 && count("pass") ? "mixed" : seen[0]}`,
      tabindex: -1,
      title: words.join(", "),
      "aria-label": `${task.name}, ${arm}: ${words.join(", ")}`,
      "data-study": study,
      "data-task": task.name,
      "data-arm": arm,
    },
    el("b", {}, `${count("pass")}/${runs.length}`),
    el("span", { class: lies ? "lies" : "quiet" }, aside),
    el("span", { class: "bar" }, seen.map((name) => el("i", { class: name, style: `flex:${count(name)}` }))),
  );
  return el("td", {}, button);
}

/** The next cell with runs in the direction of an arrow key. */
function neighbour(button, key) {
  const [down, right] = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[key];
  const rows = button.closest("tbody").rows;
  let [row, column] = [button.closest("tr").sectionRowIndex, button.closest("td").cellIndex];
  for (let cell; (cell = rows[(row += down)]?.cells[(column += right)]); ) {
    if (cell.firstElementChild) return cell.firstElementChild;
  }
}

function setUpGrid(root) {
  const study = root.dataset.grid;
  const tasks = tasksOf(study);
  const arms = [...root.querySelectorAll("th[data-arm]")].map((head) => head.dataset.arm);
  const search = root.querySelector("[type=search]");
  const troubled = root.querySelector("[type=checkbox]");
  const body = root.querySelector("tbody");
  const more = root.querySelector(".more");
  let matching = [];

  function addPage() {
    const first = body.rows.length;
    for (const task of matching.slice(first, first + PAGE)) {
      const head = el("th", { scope: "row" }, task.name);
      body.append(el("tr", {}, head, arms.map((arm) => gridCell(study, task, arm))));
    }
    more.hidden = body.rows.length === matching.length;
    const total = matching.length.toLocaleString("en");
    root.querySelector("output").textContent = `${body.rows.length} of ${total} tasks, worst first`;
    return body.rows[first]?.querySelector("button");
  }

  function filter() {
    const words = search.value.trim().toLowerCase();
    const wanted = (task) => !troubled.checked || task.passes < task.runs || task.lies;
    matching = tasks.filter((task) => task.name.toLowerCase().includes(words) && wanted(task));
    body.replaceChildren();
    addPage()?.setAttribute("tabindex", 0);
  }

  // One cell at a time is in the tab order, so that Tab passes over the grid in one step.
  body.addEventListener("focusin", (event) => {
    body.querySelector("[tabindex='0']").tabIndex = -1;
    event.target.tabIndex = 0;
  });
  body.addEventListener("keydown", (event) => {
    if (!event.key.startsWith("Arrow") || event.altKey) return;
    event.preventDefault();
    neighbour(event.target, event.key)?.focus();
  });
  more.addEventListener("click", () => addPage().focus());
  root.addEventListener("input", filter);
  filter();
}

document.querySelectorAll("[data-grid]").forEach(setUpGrid);
