// Showing IR and assembly: colours, search marks, and the rows of a diff.

const TOKEN = new RegExp([
  `(?<value>${NAME.source})`,
  String.raw`(?<comment>//.*|^\s*;.*)`,
  String.raw`(?<symbol>@[\w$.]+)`,
  String.raw`(?<type>![\w.]+|\b(?:memref|tensor|vector)(?=<)|(?<![\w.])(?:index|[su]?i\d+|b?f\d+\w*)\b)`,
  String.raw`(?<op>(?<![#\w])[a-z_]\w*(?:\.\w+)+|\bOp[A-Z]\w+|^\t[a-z]\w+)`,
  String.raw`(?<literal>\d+(?:\.\d+(?:e[-+]\d+)?)?)`,
  String.raw`x(?=[\d?]|b?f\d|i\d)|\w+|\s+|[^]`,
].join("|"), "g");

function tokenize(text) {
  return Array.from(text.matchAll(TOKEN), ({ 0: text, groups, index }) => ({
    text, index, kind: Object.keys(groups).find((kind) => groups[kind] !== undefined),
  }));
}

/** Sets `differs` on the tokens that two versions of a line do not share, if they are alike. */
function compareTokens(old, now, rewired) {
  if (rewired) {
    for (const tokens of [old, now])
      tokens.filter((token) => token.kind === "value").forEach((token, i) => (token.differs = rewired.includes(i)));
    return;
  }
  [old, now] = [old, now].map((tokens) => tokens.filter((token) => token.text.trim()));
  const keys = (tokens) => tokens.map((token) => (token.kind === "value" ? "%" : token.text));
  const pairs = alignKeys(keys(old), keys(now));
  if (pairs.length < 0.3 * (old.length + now.length)) return;
  for (const token of [...old, ...now]) token.differs = true;
  for (const [i, j] of pairs) old[i].differs = now[j].differs = false;
}

function findAll(text, query) {
  const starts = [];
  for (let at = 0; query && (at = text.indexOf(query, at)) >= 0; at += query.length) starts.push(at);
  return starts;
}

function renderToken({ text, index, kind, differs }, matches) {
  const parts = [];
  let done = 0;
  for (const match of matches) {
    const [from, to] = [Math.max(match - index, 0), match + view.query.length - index];
    if (from >= text.length || to <= 0) continue;
    parts.push(text.slice(done, from), el("mark", {}, text.slice(from, (done = to))));
  }
  parts.push(text.slice(done));
  return kind || differs ? el("span", `${kind ?? ""} ${differs ? "differs" : ""}`, parts) : parts;
}

/** Tokens are coloured only once their line nears the screen. */
function renderLine(text, index, kind = "", getTokens = () => tokenize(text)) {
  const line = document.createElement("div");
  line.className = `line ${kind}${view.query && text.includes(view.query) ? " match" : ""}`;
  line.dataset.gutter = `${index + 1} ${{ added: "+", removed: "−" }[kind] ?? " "}`;
  line.style.setProperty("--hang", `${13 + Math.min(text.search(/[^ ]|$/), 16)}ch`);
  line.textContent = text || " ";
  line.colour = () => {
    const matches = findAll(text, view.query);
    if (text) fill(line, getTokens().map((token) => renderToken(token, matches)));
  };
  return line;
}

/** Calls `action` once, when `node` first nears the visible part of the view. */
function whenNear(node, action) {
  const observer = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    action();
  }, { root: byId("view"), rootMargin: "600px" });
  observer.observe(node);
  return node;
}

function renderBlocks(rows) {
  const blocks = [];
  for (let i = 0; i < rows.length; i += 100) {
    const block = el("div", "lines", rows.slice(i, i + 100));
    blocks.push(whenNear(block, () => block.querySelectorAll(".line").forEach((line) => line.colour())));
  }
  return blocks;
}

function renderListing(lines) {
  return el("div", "code", renderBlocks(lines.map((text, i) => renderLine(text, i))));
}

/** `[old, now]` for the lines of a change, which pairs those of one op. One of the two may be missing. */
function pairLines({ removed, added }, before, after) {
  const findOp = (text) => /(?<![%^\w])[a-z_]\w*(\.\w+)*|\S/i.exec(text.replace(/^\s*%[^=(]*= /, ""))?.[0];
  const anchors = alignKeys(removed.map((i) => findOp(before[i])), added.map((i) => findOp(after[i])));
  const pairs = [];
  let [x, y] = [0, 0];
  for (const [i, j] of [...anchors, [removed.length, added.length]]) {
    while (x < i || y < j) pairs.push([x < i ? removed[x++] : undefined, y < j ? added[y++] : undefined]);
    if (i < removed.length) pairs.push([removed[x++], added[y++]]);
  }
  return pairs;
}

function renderChange(change, before, after) {
  const pairs = pairLines(change, before, after).map((pair) => {
    const texts = [before[pair[0]], after[pair[1]]];
    return ["removed", "added"].map((kind, side) => pair[side] !== undefined && renderLine(texts[side], pair[side], kind, () => {
      const tokens = texts.map((text) => tokenize(text ?? ""));
      compareTokens(...tokens, change.rewired);
      return tokens[side];
    }));
  });
  const rows = view.isSplit ? pairs.map((pair) => el("div", "pair", pair.map((line) => line || el("div", {}))))
                            : [0, 1].flatMap((side) => pairs.map((pair) => pair[side])).filter(Boolean);
  rows[0].classList.add("hunk");
  return rows;
}

function renderRow(row, before, after) {
  if (row.removed) return renderChange(row, before, after);
  const now = renderLine(after[row.now], row.now);
  return [view.isSplit ? el("div", "pair", renderLine(before[row.old], row.old), now) : now];
}

/** Lines that are far from any change or match are folded. */
function renderDiff(rows, before, after) {
  const CONTEXT = 3;
  const shown = rows.map(() => view.showsAll);
  rows.forEach((row, i) => {
    if (row.removed || (view.query && after[row.now].includes(view.query)))
      shown.fill(true, Math.max(i - CONTEXT, 0), i + CONTEXT + 1);
  });
  const render = (some) => some.flatMap((row) => renderRow(row, before, after));
  const nodes = [];
  for (let i = 0, end; i < rows.length; i = end) {
    end = shown.indexOf(!shown[i], i);
    if (end < 0) end = rows.length;
    const stretch = rows.slice(i, end);
    const unfold = ({ target }) => target.replaceWith(...renderBlocks(render(stretch)));
    nodes.push(shown[i] || stretch.length < CONTEXT ? render(stretch)
        : [el("div", { class: "fold", onclick: unfold }, `⋯ ${counted(stretch.length, "unchanged line")}`)]);
  }
  return el("div", "code", renderBlocks(nodes.flat()));
}

function markValue({ target }) {
  const value = target.closest(".value");
  const wasMarked = value?.classList.contains("same");
  for (const marked of byId("view").querySelectorAll(".same")) marked.classList.remove("same");
  if (!value || wasMarked) return;
  // Removed lines have the names of the earlier state.
  const isOld = (node) => node.closest(".removed, .pair > :first-child") !== null;
  for (const other of value.closest(".code").querySelectorAll(".value"))
    if (other.textContent === value.textContent && isOld(other) === isOld(value)) other.classList.add("same");
}
