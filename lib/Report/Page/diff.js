// A diff of IR that ignores the names of values and blocks, and still shows an
// operand that has become another value.

const NAME = /[%^][\w$.-]+|\$L__\w+|\.LBB\w+/g;

/** Gives equal texts equal numbers. */
class Interner extends Map {
  intern(text) {
    if (!this.has(text)) this.set(text, this.size);
    return this.get(text);
  }
}

/**
 * For each line: `keys`, from the most telling to the least, and for each name
 * in it the definition that it refers to, as `sources`.
 */
function describeLines(texts, interner) {
  const definitions = new Map();
  const lines = [];
  for (const text of texts) {
    const index = lines.length;
    const results = /^\s*(\^[\w$.-]+|%[^=(]*= )/.exec(text)?.[0].length ?? 0;
    const sources = [], own = [];
    const shape = interner.intern(text.trim().replace(NAME, (name, at, trimmed) => {
      const defines = at + text.length - trimmed.length < results ||
          /^(: | = )/.test(trimmed.substr(at + name.length, 3)) || !definitions.has(name);
      const source = defines ? { line: index, slot: sources.length } : definitions.get(name);
      if (defines) own.push([name, source]);
      sources.push(source);
      return name[0];
    }));
    for (const [name, source] of own) definitions.set(name, source);
    const keyOver = (level) => interner.intern(shape + "\n" + sources.map(
        ({ line, slot }) => (line === index ? "" : `${lines[line].keys[level]}.${slot}`)).join());
    // With all that it is computed from; with the ops of its operands; alone.
    lines.push({ text, sources, keys: [keyOver(0), keyOver(2), shape], partner: -1 });
  }
  return lines;
}

/**
 * Myers' algorithm: pairs of positions in a common subsequence. After
 * `MAX_EDITS` it keeps the path that got furthest, and starts again from there.
 */
function alignKeys(a, b) {
  const MAX_EDITS = 600;
  const pairs = [];
  for (let left = 0, top = 0; left < a.length && top < b.length; ) {
    const width = a.length - left, height = b.length - top;
    const rounds = [];
    // Entry i of round d is how far x gets on diagonal 2i - d; -1 is nowhere.
    const arrive = (d, i) => {
      if (d === 0) return [0, 0];
      const down = rounds[d - 1][i] ?? -1, before = rounds[d - 1][i - 1] ?? -1;
      const right = before < 0 || before === width ? -1 : before + 1;
      return down >= right && down - (2 * i - d) <= height ? [down, i] : [right, i - 1];
    };
    let best = { reach: -1 };
    for (let d = 0; d <= MAX_EDITS && best.reach < width + height; d++) {
      const round = (rounds[d] = new Int32Array(d + 1));
      for (let i = 0; i <= d; i++) {
        let [x] = arrive(d, i), y = x - (2 * i - d);
        if (x >= 0) while (x < width && y < height && a[left + x] === b[top + y]) x++, y++;
        round[i] = x;
        if (x >= 0 && x + y > best.reach) best = { reach: x + y, d, i, x, y };
      }
    }
    const found = [];
    for (let { d, i } = best; d >= 0; d--) {
      const [start, previous] = arrive(d, i);
      for (let x = rounds[d][i] - 1; x >= start; x--) found.push([left + x, top + x - (2 * i - d)]);
      i = previous;
    }
    while (found.length) pairs.push(found.pop());
    left += best.x;
    top += best.y;
  }
  return pairs;
}

/** Sets `partner` in these ranges of lines, by the key at `level` and then by weaker ones. */
function alignLines(before, after, [left, right], [top, bottom], level) {
  if (left === right || top === bottom || level === before[left].keys.length) return;
  const keysOf = (lines, from, to) => lines.slice(from, to).map((line) => line.keys[level]);
  const [a, b] = [keysOf(before, left, right), keysOf(after, top, bottom)];
  // Lines that one side lacks would only slow the search.
  const shared = (own, other) => [...own.keys()].filter((i) => other.has(own[i]));
  const [inA, inB] = [shared(a, new Set(b)), shared(b, new Set(a))];
  let [x, y] = [left, top];
  for (const [i, j] of alignKeys(inA.map((i) => a[i]), inB.map((j) => b[j]))) {
    const [p, q] = [left + inA[i], top + inB[j]];
    before[p].partner = q;
    after[q].partner = p;
    alignLines(before, after, [x, p], [y, q], level + 1);
    [x, y] = [p + 1, q + 1];
  }
  alignLines(before, after, [x, right], [y, bottom], level + 1);
}

/**
 * The positions, among a line's names, of those that stand for another value
 * now. Where both definitions have changed, the diff shows that there.
 */
function findRewired(before, after, old, now) {
  return [...old.sources.keys()].filter((i) => {
    const [was, is] = [old.sources[i], now.sources[i]];
    if (was.slot === is.slot && before[was.line].keys[0] === after[is.line].keys[0] &&
        before[was.line].sources.length === 1) return false;
    const target = before[was.line].partner;
    if (target < 0) return after[is.line].partner >= 0;
    return target !== is.line || was.slot !== is.slot;
  });
}

/**
 * Rows of `{old, now}`, which are line indices. A row with `removed` and
 * `added` lists instead is a change, and `rewired` its differing names.
 */
function diffLines(oldTexts, newTexts) {
  const interner = new Interner();
  const [before, after] = [oldTexts, newTexts].map((texts) => describeLines(texts, interner));
  alignLines(before, after, [0, before.length], [0, after.length], 0);
  const rows = [];
  for (let old = 0, now = 0; old < before.length || now < after.length; ) {
    const removed = [], added = [];
    while (before[old]?.partner < 0) removed.push(old++);
    while (after[now]?.partner < 0) added.push(now++);
    if (removed.length || added.length) {
      rows.push({ removed, added });
      continue;
    }
    const rewired = findRewired(before, after, before[old], after[now]);
    rows.push(rewired.length ? { removed: [old++], added: [now++], rewired } : { old: old++, now: now++ });
  }
  return rows;
}
