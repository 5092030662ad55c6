// The tabs that are not code: the metrics of all kernels, timings and messages.

/** The column that each table is sorted by, and in which direction. */
const sortOrders = { metrics: { name: null, sign: 1 }, timings: { name: "time", sign: -1 } };

/** A column has a `name`, `value(row)` to sort by, and `cell(row)`. */
function renderTable(order, columns, rows, getRowAttributes) {
  const sorted = columns.find((column) => column.name === order.name);
  const compare = (a, b) => (typeof a === "string" || typeof b === "string" ? `${a}`.localeCompare(b, "en", { numeric: true }) : (a ?? -1) - (b ?? -1));
  if (sorted) rows = rows.toSorted((a, b) => order.sign * compare(sorted.value(a), sorted.value(b)));
  const heading = (column) => el("th", {
    class: column.isText ? "text" : "", title: column.description ?? "",
    onclick() {
      order.sign = column === sorted ? -order.sign : column.isText ? 1 : -1;
      order.name = column.name;
      update({});
    },
  }, column.name, column === sorted && (order.sign > 0 ? " ↑" : " ↓"));
  return el("table", {}, el("thead", {}, el("tr", {}, columns.map(heading))),
            el("tbody", {}, rows.map((row) => el("tr", getRowAttributes(row), columns.map((column) => column.cell(row))))));
}

function renderMetricsTab() {
  const rows = getFiltered().map((section) => {
    const [before, after] = getComparedStates().map((state) => section.getMetrics(state));
    return { section, before, after };
  }).filter((row) => row.after.length);
  if (!rows.length) return el("p", "empty", "No kernel is known at this step.");
  const columns = run.metrics.map((metric, i) => ({
    ...metric,
    value: (row) => row.after[i],
    cell({ before, after }) {
      const was = after[i] === null ? null : (before[i] ?? null);
      return el("td", was !== null && was !== after[i] ? "differs" : "", describeChange(was, after[i]));
    },
  })).filter((_, i) => rows.some(({ before, after }) => after[i] || (after[i] === 0 && before[i])));
  columns.unshift({
    name: "kernel", isText: true,
    value: (row) => row.section.name, cell: (row) => el("td", "text", row.section.name),
  });
  return renderTable(sortOrders.metrics, columns, rows, ({ section }) => ({
    class: section.name === view.kernel ? "chosen" : "", onclick: () => update({ kernel: section.name }),
  }));
}

const totalSeconds = sum(steps.map((step) => step.seconds ?? 0));
const longestSeconds = largest(steps.map((step) => step.seconds));

function renderTimingsTab() {
  const rows = steps.filter((step) => typeof step.seconds === "number");
  if (!rows.length) return el("p", "empty", "This run has no timings.");
  const column = (name, value, format, isText = false) =>
      ({ name, isText, value, cell: (step) => el("td", isText ? "text" : "", format(value(step))) });
  const time = (step) => step.seconds;
  const columns = [
    column("step", (step) => steps.indexOf(step), (state) => steps[state].number),
    column("pass", (step) => step.label, String, true),
    column("time", time, formatSeconds),
    column("share", time, (seconds) => `${((100 * seconds) / (totalSeconds || 1)).toFixed(1)}%`),
    { name: "", value: time, cell: (step) => el("td", { class: "text", style: "width: 40%" }, bar(step.seconds / longestSeconds)) },
  ];
  return renderTable(sortOrders.timings, columns, rows, (step) => ({
    class: step === steps[view.state] ? "chosen" : "", onclick: () => goTo(steps.indexOf(step)),
  }));
}

/** A step's messages, without those about kernels that are not chosen. */
function getMessages(step) {
  const messages = step.messages ?? [];
  if (!view.kernel && !view.filter) return messages;
  const chosen = getChosen();
  let isKept = true;
  return messages.filter((message) => {
    if (message.kind !== "note")
      isKept = !message.function || message.kind === "error" || chosen.some((section) => section.isAt(message.function));
    return isKept;
  });
}

function renderMessage(message) {
  const place = [message.function, message.location].filter(Boolean).join(" ");
  return el("div", message.kind === "note" ? "message note" : "message",
            el("b", message.kind, `${message.kind}: `), message.text, place && el("span", "faint", `  ${place}`));
}

function renderMessagesTab() {
  const groups = steps.flatMap((step, state) => {
    const messages = getMessages(step);
    if (!messages.length) return [];
    return el("div", {}, el("button", { onclick: () => goTo(state, { tab: "diff" }) }, `${step.number} ${step.label}`),
              messages.map(renderMessage));
  });
  return groups.length ? el("div", "messages", groups) : el("p", "empty", "No step had anything to say.");
}
