// The list of steps, the list of kernels, the step's heading, and the code tabs.

const tag = (kind, text, title = "") => el("span", { class: `tag ${kind}`, title }, text);

function renderHitCount(count) {
  return count > 0 && tag("hits", formatNumber(count), "Matching lines");
}

function renderMarks(state) {
  const isBlamed = state === run.blame?.state;
  return [
    isBlamed && tag("blamed", "blamed"),
    !isBlamed && state === run.failure?.state && tag("failed", "failed"),
    state === run.blame?.origin && tag("origin", "origin", "The step behind the blamed one"),
    run.blame?.notJudged.includes(state) && tag("faint", "?", "Blame could not judge this step"),
  ];
}

function renderStepList() {
  const chosen = getChosen();
  const [from] = getComparedStates();
  fill(byId("steps"), steps.map((step, state) => {
    const messages = getMessages(step).filter((message) => message.kind !== "note");
    const worst = ["error", "warning", "declined", "remark"].find((kind) => messages.some((m) => m.kind === kind));
    return el("div", {
      class: classes({
        "item row": true,
        chosen: state === view.state || (view.base !== null && state > from && state < view.state),
        unchanged: !hasChanged(state, chosen),
        inner: step.depth > 0,
        "not-run": state > run.passed && state !== run.failure?.state,
      }),
      title: step.text ?? run.input,
      onclick: (event) => (event.shiftKey ? extendTo(state) : goTo(state)),
    }, el("span", "number", state ? step.number : ""), el("span", "grow clip", step.name), renderMarks(state),
       worst && el("span", { class: worst, title: counted(messages.length, "message") }, "●"),
       renderHitCount(countHits(chosen, state)),
       longestSeconds > 0 && el("span", "time", bar((step.seconds ?? 0) / longestSeconds)));
  }));
  reveal(byId("steps").children[view.state]);
}

function renderKernelList() {
  const filtered = getFiltered();
  const item = (kernel, label, members) => el("div", {
    class: classes({
      "item row": true,
      chosen: kernel === view.kernel,
      unchanged: kernel && !members[0].differs(...getComparedStates()),
    }),
    title: label,
    onclick: () => update({ kernel }),
  }, el("span", "grow clip", label), renderHitCount(countHits(members, view.state)),
     kernel && run.blame && members[0].isAt(run.blame.function) && tag("blamed", "blamed"));
  fill(byId("kernels"), item("", view.filter ? `All that match (${filtered.length})` : "All", filtered),
       filtered.map((section) => item(section.name, section.name, [section])));
  reveal(byId("kernels").querySelector(".chosen"));
}

function renderVerdict() {
  const { blame, failure } = run;
  const style = { class: "verdict", tabindex: 0, title: "Click to see all of it" };
  if (blame && [blame.state ?? 0, blame.origin].includes(view.state)) return el("pre", style, blame.text.trimEnd());
  if (view.state !== failure?.state) return null;
  return el("pre", style, `This step ${failure.verb}${failure.function && ` in ${failure.function}`}.`,
            failure.details && `\n${failure.details}`);
}

function renderStepHeading() {
  const MAX_MESSAGES = 6;
  const step = steps[view.state];
  const messages = getMessages(step);
  const kernels = getChosen().filter((section) => section.getMetrics(view.state).length);
  const first = view.base === null ? step : steps[view.base + 1];
  const title = first === step ? `${view.state ? step.number : ""} ${step.label}` : `Steps ${first.number} to ${step.number}`;
  fill(byId("step"),
       el("div", "row", el("h2", {}, title), renderMarks(view.state),
          el("code", { class: "grow clip faint", title: step.text ?? "" }, step.text ?? run.input),
          typeof step.seconds === "number" && el("span", "faint", formatSeconds(step.seconds))),
       first.resume && el("div", "row command", el("code", { id: "resume", class: "grow clip faint" }, first.resume),
                          el("button", { id: "copy", onclick: ({ target }) => copyText(first.resume, target) },
                             "Copy resume command")),
       renderVerdict(),
       messages.length > 0 && el("div", {}, messages.slice(0, MAX_MESSAGES).map(renderMessage),
          messages.length > MAX_MESSAGES &&
              el("button", { onclick: () => update({ tab: "messages" }) }, `${messages.length - MAX_MESSAGES} more`)),
       kernels.length === 1 && el("div", "row changes", renderMetricChanges(kernels[0])));
}

/**
 * One panel for each of `shown`. `build` gives a panel's body and what follows
 * its name; all but the first panel wait until they near the screen.
 */
async function renderPanels(shown, build, nothing) {
  const matching = shown.filter((section) => getComparedStates().some((state) => countHits([section], state)));
  if (matching.length) shown = matching;
  if (!shown.length) return el("p", "empty", nothing);
  const panels = [];
  for (const section of shown) {
    const summary = el("summary", {}, el("b", {}, section.name));
    const placeholder = el("div", { style: "height: 500px" });
    const load = async () => {
      const [body, ...notes] = await build(section);
      placeholder.replaceWith(body);
      summary.append(...notes);
    };
    panels.push(el("details", { open: "" }, summary, placeholder));
    if (section === shown[0]) await load();
    else whenNear(placeholder, load);
  }
  return panels;
}

function copyButton(lines) {
  return el("span", {}, el("button", { onclick: ({ target }) => copyText(lines.join("\n") + "\n", target) }, "Copy"));
}

const renderCopyableListing = (lines) =>
    [renderListing(lines), el("span", "faint", counted(lines.length, "line")), copyButton(lines)];

async function renderIrTab() {
  const note = view.state > run.passed ? "This step left no IR. This is the last that there was."
      : run.gaps.includes(view.state) && "The IR here is not known. This is the last that was.";
  return [note && el("div", "messages faint", note),
          await renderPanels(getChosen().filter((section) => section.countLines(view.state)),
                             async (section) => renderCopyableListing(await section.getLines(view.state)),
                             "None of the chosen kernels exists at this step.")];
}

function renderDiffTab() {
  const [from, to] = getComparedStates();
  if (to === 0 || (view.base === null && (to > run.passed || run.gaps.includes(to)))) return renderIrTab();
  const build = async (section) => {
    const [before, after] = [await section.getLines(from), await section.getLines(to)];
    const rows = diffLines(before, after);
    const [added, removed] = ["added", "removed"].map((side) => sum(rows.map((row) => row[side]?.length ?? 0)));
    return [renderDiff(rows, before, after),
            el("span", "faint", added + removed ? `+${formatNumber(added)} −${formatNumber(removed)}` : "only names changed")];
  };
  const shown = getChosen().filter((section) => section.differs(from, to) || countHits([section], to) ||
                                                (view.showsAll && section.countLines(to)));
  return renderPanels(shown, build, hasChanged(to, sections) ? "The chosen kernels did not change." : "Nothing changed.");
}

function renderAssemblyTab() {
  const findStart = (section) => section.versions.at(-1)?.assemblyLine ?? null;
  return renderPanels(getChosen().filter((section) => findStart(section) !== null),
                      async (section) => renderCopyableListing((await section.getLines(run.passed)).slice(findStart(section))),
                      "The run did not end with a binary of the chosen kernels.");
}
