// The seeded pairs of sequences for which alignKeys does not give a longest
// common subsequence. Past its limit on edits, any common subsequence will do.
(() => {
  let seed = 1;
  const random = (bound) => (seed = (seed * 48271) % 2147483647) % bound;
  const sequence = (length, keys) => Array.from({ length }, () => random(keys));
  const longest = (a, b) => a.reduce((above, key) => {
    const row = [0];
    b.forEach((other, j) => row.push(key === other ? above[j] + 1 : Math.max(row[j], above[j + 1])));
    return row;
  }, Array(b.length + 1).fill(0)).at(-1);
  const isCommon = (pairs, a, b) => pairs.every(([i, j], k) =>
      i < a.length && a[i] === b[j] && (k === 0 || (i > pairs[k - 1][0] && j > pairs[k - 1][1])));

  const cases = Array.from({ length: 500 }, () => [0, 1].map(() => sequence(random(25), 2 + random(5))));
  cases.push([sequence(3000, 8), sequence(1000, 8)]);
  return cases.filter(([a, b]) => {
    const pairs = alignKeys(a, b);
    return !isCommon(pairs, a, b) || pairs.length < longest(a, b) * (a.length > 100 ? 0.5 : 1);
  });
})();
