// What is shown, and the keys and links that change it.

const TABS = {
  diff: ["Diff", renderDiffTab],
  ir: ["IR", renderIrTab],
  metrics: ["Metrics", renderMetricsTab],
  timings: ["Timings", renderTimingsTab],
  messages: ["Messages", renderMessagesTab],
  assembly: ["Final assembly", renderAssemblyTab],
};

/** `base` is the state that a range of steps starts from. An empty `kernel` is all. */
const view = { state: 0, base: null, kernel: "", filter: "", query: "", tab: "diff", isSplit: false, showsAll: false };

const getComparedStates = () => [view.base ?? view.state - 1, view.state];

function getFiltered() {
  let matches = (name) => name.includes(view.filter);
  try {
    const pattern = new RegExp(view.filter, "i");
    matches = (name) => name === view.filter || pattern.test(name);
  } catch {
    // What is not a regular expression is plain text.
  }
  return sections.filter((section) => matches(section.name));
}

const getChosen = () => (view.kernel ? sections.filter((section) => section.name === view.kernel) : getFiltered());

function hasChanged(state, chosen) {
  return state === 0 || state === run.failure?.state || chosen.some((section) => section.differs(state - 1, state));
}

function renderToolbar() {
  const messageCount = sum(steps.map((step) => getMessages(step).filter((message) => message.kind !== "note").length));
  fill(byId("tabs"), Object.entries(TABS).map(([tab, [label]]) =>
      el("button", { role: "tab", "aria-selected": tab === view.tab, onclick: () => update({ tab }) },
         label, tab === "messages" && messageCount > 0 && ` (${messageCount})`)));
  const toggle = (label, key) =>
      el("button", { "aria-pressed": view[key], onclick: () => update({ [key]: !view[key] }) }, label);
  fill(byId("options"), view.tab === "diff" && [toggle("Side by side", "isSplit"), toggle("All lines", "showsAll")]);
}

let updateCount = 0;

/** The view is `aria-busy` until it shows the change. */
async function update(changes) {
  Object.assign(view, changes);
  const own = ++updateCount;
  byId("view").ariaBusy = "true";
  renderStepList();
  renderKernelList();
  renderStepHeading();
  renderToolbar();
  renderPlots();
  // While a key repeats, only the step that it stops at is worth a diff.
  await new Promise((resolve) => setTimeout(resolve));
  if (own !== updateCount) return;
  const content = await TABS[view.tab][1]();
  if (own !== updateCount) return;
  fill(byId("view"), content).scrollTop = 0;
  byId("view").ariaBusy = "false";
  writeLink();
}

function goTo(state, changes = {}) {
  if (steps[state]) return update({ state, base: null, ...changes });
}

/** Grows or shrinks the range of steps so that it starts or ends at `state`. */
function extendTo(state) {
  const first = (view.base ?? view.state - 1) + 1;
  const [from, to] = state < first ? [state, view.state] : [first, state];
  if (steps[state]) update({ state: to, base: to > Math.max(from, 1) ? Math.max(from - 1, 0) : null });
}

function findChangedStep(direction) {
  const chosen = getChosen();
  let state = view.state + direction;
  while (steps[state] && !hasChanged(state, chosen)) state += direction;
  return state;
}

function chooseNextKernel(direction) {
  const names = ["", ...getFiltered().map((section) => section.name)];
  update({ kernel: names.at((names.indexOf(view.kernel) + direction) % names.length) });
}

function goToCulprit(state = run.blame?.state ?? run.failure?.state) {
  const path = run.blame?.function || run.failure?.function || "";
  return goTo(state, { kernel: sections.find((section) => section.isAt(path))?.name ?? "" });
}

function writeLink() {
  const link = new URLSearchParams({ step: steps[view.state].number, tab: view.tab });
  if (view.base !== null) link.set("from", steps[view.base + 1].number);
  if (view.kernel) link.set("kernel", view.kernel);
  history.replaceState(null, "", `#${link}`);
}

function followLink() {
  const link = new URLSearchParams(location.hash.slice(1));
  const findState = (key) =>
      steps.findLastIndex((step) => [`${step.number}`, !step.depth && step.label].includes(link.get(key)));
  const [first, state] = [findState("from"), findState("step")];
  if (state < 0) return goToCulprit() ?? goTo(0);
  return goTo(state, {
    base: first > 0 && first < state ? first - 1 : null,
    kernel: sections.find((section) => section.name === link.get("kernel"))?.name ?? "",
    tab: Object.hasOwn(TABS, link.get("tab")) ? link.get("tab") : "diff",
  });
}

function handleKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const isTyping = event.target instanceof HTMLInputElement;
  if (isTyping && !["ArrowUp", "ArrowDown", "Escape"].includes(event.key)) return;
  const move = event.shiftKey ? extendTo : goTo;
  const actions = {
    ArrowUp: () => move(view.state - 1),
    ArrowDown: () => move(view.state + 1),
    ArrowLeft: () => move(findChangedStep(-1)),
    ArrowRight: () => move(findChangedStep(1)),
    Escape: () => (byId("keys").close(), byId("view").focus()),
    "[": () => chooseNextKernel(-1),
    "]": () => chooseNextKernel(1),
    "/": () => byId("search").select(),
    "?": () => byId("keys").showModal(),
    b: () => goToCulprit(),
    c: () => byId("copy")?.click(),
    f: () => byId("filter").select(),
    n: () => jump(1),
    p: () => jump(-1),
    s: () => update({ isSplit: !view.isSplit }),
  };
  Object.keys(TABS).forEach((tab, i) => (actions[i + 1] = () => update({ tab })));
  if (!actions[event.key]) return;
  event.preventDefault();
  actions[event.key]();
}

function renderHeader() {
  document.title = `${run.input} – cg report`;
  byId("input").textContent = run.input;
  const kernelCount = sections.filter((section) => section.samples.at(-1)?.[1].length).length;
  byId("summary").textContent = [counted(new Set(run.steps.map((step) => step.number)).size, "step"), counted(kernelCount, "kernel"),
                                 totalSeconds && formatSeconds(totalSeconds)].filter(Boolean).join(" · ");
  const link = (kind, words, state) => steps[state] &&
      el("button", { class: kind, onclick: () => goToCulprit(state) }, `${words}: ${steps[state].number} ${steps[state].name}`);
  const { blame, failure } = run;
  fill(byId("verdicts"), link("blamed", "Blamed", blame?.state), link("origin", "Origin", blame?.origin),
       failure?.state !== blame?.state && link("failed", "Failed", failure?.state));
}

renderHeader();
addEventListener("keydown", handleKey);
addEventListener("hashchange", followLink);
byId("view").addEventListener("click", markValue);
byId("show-keys").addEventListener("click", () => byId("keys").showModal());
byId("keys").addEventListener("click", () => byId("keys").close());
byId("filter").addEventListener("input", ({ target }) => update({ filter: target.value, kernel: "" }));
byId("search").addEventListener("input", ({ target }) => search(target.value));
byId("search").addEventListener("keydown", (event) => event.key === "Enter" && goToMatch(event.shiftKey ? -1 : 1));
byId("view").focus();
followLink();
