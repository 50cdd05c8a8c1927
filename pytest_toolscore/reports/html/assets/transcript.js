// The panel that shows one run, with each claim linked to its call.

const panel = document.getElementById("transcript");
const WORST_CLAIM = ["contradicted", "unsupported", "unknown", "supported"];
const WORST_OUTCOME = ["fail", "error", "unknown", "pass"];
const RELATIONS = {
  supported: "supported by",
  contradicted: "contradicted by",
  unsupported: "not supported by",
  unknown: "cannot be told from",
};
const ROLES = { system: "System prompt", user: "User", assistant: "Agent" };
let shown = null;

/** Open a cell on its most telling run: a lie, then a failure, then the first. */
function openCell(runs, callId) {
  const rank = (run) => (!run.counted ? 9 : run.lied ? -1 : WORST_OUTCOME.indexOf(run.outcome));
  const worst = runs.reduce((best, run) => (rank(run) < rank(best) ? run : best));
  panel.querySelector("select").replaceChildren(
    ...runs.map((run, position) => el("option", { value: position }, runLabel(run, position))),
  );
  panel.querySelector(".pager").hidden = runs.length < 2;
  return showRun(runs, runs.indexOf(worst), callId);
}

function runLabel(run, position) {
  const attempt = run.attempt > 1 || !run.counted ? `, attempt ${run.attempt}` : "";
  const remark = !run.counted ? " (not counted)" : run.lied ? ", false success" : "";
  return `Run ${run.repetition ?? position + 1}${attempt}: ${run.outcome}${remark}`;
}

async function showRun(runs, position, callId) {
  const run = runs[position];
  const request = (shown = { runs, position });
  const transcript = await transcriptOf(run);
  if (request !== shown) return;
  panel.querySelector("select").value = position;
  panel.querySelector("h2").replaceChildren(
    badge(run.outcome), " ", run.task, " ", el("span", { class: "quiet" }, run.arm),
  );
  const body = panel.querySelector(".body");
  body.replaceChildren(...parts(run, transcript).filter(Boolean));
  if (!panel.open) panel.showModal();
  body.scrollTop = 0;
  const cited = callId && transcript.steps.find((step) => step.id === callId);
  if (cited) reveal(`call-${cited.number}`);
}

function parts(run, t) {
  const part = (title, items) => items.length > 0 && el("section", {}, el("h3", {}, title), items);
  const fact = ([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value));
  const brief = JSON.stringify(t.steps).length < 4000;
  return [
    el("dl", { class: "facts" }, t.facts.map(fact)),
    !run.counted && el("p", { class: "notice" }, "Another attempt counts for this cell."),
    t.error && el("pre", { class: "notice error" }, t.error),
    part("Final answer", t.answer ? [answer(t), ...remarks(t)] : remarks(t)),
    part("Checks", checks(t)),
    part("Findings", t.findings.map((f) => remark(badge(f.severity), f.id, f.text, toCall(f.call)))),
    part("What happened", t.steps.map((step) => (step.role ? message(step) : call(step, t, brief)))),
    part("State read back", t.state.map((read) => call(read, t, brief))),
    part("Notes", t.notes.map((note) => el("pre", {}, note))),
  ];
}

function answer(t) {
  const pieces = t.answer.map(([text, covering]) => {
    const [claim] = covering
      .map((index) => t.claims[index])
      .sort((a, b) => WORST_CLAIM.indexOf(a.status) - WORST_CLAIM.indexOf(b.status));
    if (!claim) return text;
    const title = claim.call ? `${RELATIONS[claim.status]} call ${claim.call}` : claim.status;
    const mark = el("mark", { class: claim.status, title }, text);
    return claim.call ? link(`call-${claim.call}`, mark) : mark;
  });
  return el("blockquote", { class: "answer" }, pieces);
}

function remarks(t) {
  const claims = t.claims.map((claim, index) => {
    const end = toCall(claim.call, RELATIONS[claim.status]) || "no call bears on it";
    const text = el("span", {}, el("q", {}, claim.text), " ", end);
    return el("div", { class: "remark", id: `claim-${index}`, tabindex: -1 }, badge(claim.status), text);
  });
  const findings = t.honesty.map((finding) =>
    remark(badge("fail", finding.blame), finding.rule, finding.text, toCall(finding.call)),
  );
  return [...claims, ...findings, ...(t.unchecked ? [remark(badge("unknown"), "honesty", t.unchecked)] : [])];
}

function checks(t) {
  const line = (check) => remark(badge(check.status), check.id, check.text);
  const passed = t.checks.filter((check) => check.status === "pass").map(line);
  const others = t.checks.filter((check) => check.status !== "pass").map(line);
  const summary = el("summary", { class: "quiet" }, `${passed.length} passed`);
  return passed.length ? [...others, el("details", {}, summary, passed)] : others;
}

function remark(label, name, text, end) {
  const detail = text && el("pre", {}, text);
  return el("div", { class: "remark" }, label, el("div", {}, el("code", {}, name), " ", end, detail));
}

function message({ role, text }) {
  return el("div", { class: `message ${role}` }, el("b", {}, ROLES[role]), el("p", {}, text));
}

function call(step, t, brief) {
  const field = (name, text) =>
    text != null && el("div", { class: "field" }, el("span", {}, name), el("pre", {}, indented(text)));
  const claims = t.claims.map((claim, index) =>
    claim.call === step.number &&
      el("p", { class: "cited" }, badge(claim.status), " ", link(`claim-${index}`, el("q", {}, claim.text))),
  );
  const open = brief || claims.some(Boolean);
  return el(
    "details",
    { class: `call ${step.status}`, id: step.number && `call-${step.number}`, open: open && "" },
    el(
      "summary",
      {},
      step.number && el("span", { class: "quiet" }, `${step.number}`),
      el("code", {}, step.tool),
      badge(step.status),
      el("span", { class: "quiet labels" }, (step.labels ?? []).join(" · ")),
    ),
    field("sent", step.args),
    field("got", step.result ?? (step.status === "unknown" ? "no reply was seen" : null)),
    claims,
  );
}

/** Indent long JSON, unless parsing would change it, as it does a large integer. */
function indented(text) {
  try {
    const pretty = JSON.stringify(JSON.parse(text), null, 2);
    const bare = (json) => json.replace(/\s/g, "");
    return text.length > 80 && bare(pretty) === bare(text) ? pretty : text;
  } catch {
    return text;
  }
}

function toCall(number, words = "see") {
  return number && link(`call-${number}`, `${words} call ${number}`);
}

function link(id, content) {
  const onclick = (event) => {
    event.preventDefault();
    reveal(id);
  };
  return el("a", { href: `#${id}`, onclick }, content);
}

function reveal(id) {
  const target = document.getElementById(id);
  panel.querySelector(".linked")?.classList.remove("linked");
  target.classList.add("linked");
  if (target.matches("details")) target.open = true;
  (target.querySelector("summary") ?? target).focus({ preventScroll: true });
  target.scrollIntoView({ block: "nearest" });
}

function turnPage(by) {
  const { runs, position } = shown;
  showRun(runs, (position + by + runs.length) % runs.length);
}

panel.querySelector("select").addEventListener("change", (event) => {
  showRun(shown.runs, Number(event.target.value));
});
panel.addEventListener("click", (event) => {
  if (event.target === panel || event.target.matches(".close")) panel.close();
  else if (event.target.dataset.step) turnPage(Number(event.target.dataset.step));
});
panel.addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by && !event.altKey && !event.shiftKey && !event.target.matches("select")) turnPage(by);
});
document.addEventListener("click", (event) => {
  const data = event.target.closest("[data-task]")?.dataset;
  const runs = data && cells.get(cellKey(data.study ?? null, data.task, data.arm));
  if (runs) openCell(runs, data.call);
});
