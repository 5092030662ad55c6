// Metrics across the steps, for the chosen kernels.

/** For each metric, its largest value among `chosen` at each state; null where none has one. */
function collectSeries(chosen) {
  const series = run.metrics.map(() => Array(run.passed + 1).fill(null));
  for (const section of chosen)
    section.samples.forEach(([from, values], i) => {
      const to = section.samples[i + 1]?.[0] ?? run.passed + 1;
      values.forEach((value, metric) => {
        for (let state = from; value !== null && state < to; state++)
          if (!notMeasured.has(state) && !isUnknown(series[metric][state]))
            series[metric][state] = isUnknown(value) ? value : Math.max(series[metric][state] ?? 0, value);
      });
    });
  return series;
}

function describeChange(before, after) {
  return before === null || before === after ? formatNumber(after) : `${formatNumber(before)} → ${formatNumber(after)}`;
}

function drawSeries(values) {
  const top = largest(values);
  let curve = "", area = "";
  values.forEach((value, x) => {
    if (typeof value !== "number") return;
    const y = (100 * (1 - value / (top || 1))).toFixed(1);
    curve += `${x && typeof values[x - 1] === "number" ? "L" : "M"}${x} ${y}h1`;
    area += `M${x} 100V${y}h1V100z`;
  });
  const rule = (state, kind) => state !== null && state < values.length &&
      svg("line", { class: kind, x1: state + 0.5, x2: state + 0.5, y1: 0, y2: 100 });
  return svg("svg", { viewBox: `0 0 ${values.length} 100`, preserveAspectRatio: "none" },
             svg("path", { class: "area", d: area }), svg("path", { class: "curve", d: curve }),
             rule(run.blame?.state ?? null, "culprit"), rule(view.state, "now"));
}

function renderPlot({ name, description }, values) {
  const [before, after] = getComparedStates().map((state) => values[Math.min(state, run.passed)] ?? null);
  const drawing = drawSeries(values);
  const [label, figure] = [el("span", "grow clip"), el("span", {})];
  const reset = () => {
    label.textContent = name;
    figure.textContent = describeChange(before, after);
  };
  const pointedState = ({ clientX }) => {
    const { left, width } = drawing.getBoundingClientRect();
    return Math.max(0, Math.min(values.length - 1, Math.floor(((clientX - left) / width) * values.length)));
  };
  const onmousemove = (event) => {
    const state = pointedState(event);
    label.textContent = `${steps[state].number} ${steps[state].name}`;
    figure.textContent = describeChange(values[state - 1] ?? null, values[state]);
  };
  reset();
  return el("div", {
    class: classes({ plot: true, differs: view.state > 0 && after !== null && before !== after }),
    "data-metric": name, title: `${name}: ${description}. At most ${formatNumber(largest(values))}`,
    onmousemove, onmouseleave: reset, onclick: (event) => goTo(pointedState(event)),
  }, el("div", "row", label, figure), drawing);
}

function renderPlots() {
  const kernels = getChosen().filter((section) => section.samples.length);
  const reason = kernels.flatMap((section) => section.getMetrics(view.state)).find(isUnknown);
  fill(byId("plots"),
       notMeasured.has(view.state) && el("p", "warning", "The IR here cannot be read, so it has no metrics"),
       reason && el("p", "warning", `Some metrics here are unknown, since ${reason}`),
       kernels.length > 1 && el("p", "faint", "The largest value of any kernel"),
       collectSeries(kernels).map((values, i) => (largest(values) > 0 || values.some(isUnknown)) && renderPlot(run.metrics[i], values)));
}

/** What the shown steps did to the metrics of one kernel. */
function renderMetricChanges(section) {
  const [before, after] = getComparedStates().map((state) => section.getMetrics(state));
  return run.metrics.flatMap(({ name, description }, i) => {
    const [was, is] = [before[i] ?? null, after[i] ?? null];
    if (is === null || was === is || !before.length) return [];
    return el("span", { class: "change", title: description }, el("span", "faint", name), " ", describeChange(was, is));
  });
}
