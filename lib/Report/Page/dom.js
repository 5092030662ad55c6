// Making elements. The run's text enters the page only as text nodes and
// attribute values, never as markup.

const byId = (id) => document.getElementById(id);

/** Replaces the children of `parent`. Lists are flattened; false and null are left out. */
function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat(3)) if (child || child === 0) parent.append(child);
  return parent;
}

function configure(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  return fill(node, children);
}

/** `attributes` may be a string of classes. */
function el(tag, attributes, ...children) {
  if (typeof attributes === "string") attributes = { class: attributes };
  return configure(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return configure(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** The keys whose values are true, as a string of classes. */
const classes = (flags) => Object.keys(flags).filter((name) => flags[name]).join(" ");

const numberFormat = new Intl.NumberFormat("en-US");
/** In place of a metric that rests on an unknown op stands the reason. */
const isUnknown = (value) => typeof value === "string";
const formatNumber = (number) => (number === null ? "–" : isUnknown(number) ? "unknown" : numberFormat.format(number));
const counted = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const largest = (numbers) => numbers.reduce((a, b) => (b > a ? b : a), 0);

function formatSeconds(seconds) {
  return seconds >= 1 ? `${seconds.toFixed(2)} s` : `${(seconds * 1000).toFixed(1)} ms`;
}

function bar(share) {
  return el("span", { class: "bar", style: `width: ${(100 * share).toFixed(1)}%` });
}

/** Centres an item in its list, unless it is in sight. */
function reveal(item) {
  if (!item) return;
  const [own, list] = [item, item.parentElement].map((node) => node.getBoundingClientRect());
  if (own.top < list.top || own.bottom > list.bottom) item.scrollIntoView({ block: "center" });
}

/** Browsers withhold the clipboard from pages that are served without TLS. */
async function copyText(text, button) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    const area = document.body.appendChild(el("textarea", {}, text));
    area.select();
    const copied = document.execCommand("copy");
    area.remove();
    if (!copied) return;
  }
  const label = (button.dataset.label ??= button.textContent);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = label), 1200);
}
