// Searching the IR of all steps.

/** For each section, the matching lines in each version. Null without a query. */
let hits = null;

/** Only the templates that can match are written out. */
async function countMatches(section, query) {
  const archive = await section.getArchive();
  const withoutDigits = (text) => text.replace(/\d+/g, "");
  const letters = withoutDigits(query);
  const wanted = archive.templates.map((pieces) => withoutDigits(pieces.join("")).includes(letters));
  if (!wanted.includes(true)) return [];
  return archive.versions.map((_, version) =>
      archive.getLines(version, wanted).filter((line) => line.includes(query)).length);
}

let latestQuery = "";

async function search(query) {
  latestQuery = query;
  const found = new Map();
  for (const section of query ? sections : []) {
    found.set(section, await countMatches(section, query));
    if (query !== latestQuery) return;
  }
  hits = query ? found : null;
  await update({ query });
}

function countHits(chosen, state) {
  if (!hits || state > run.passed) return 0;
  return sum(chosen.map((section) => hits.get(section)[section.findVersion(state)] ?? 0));
}

/** Moves to the next match in the view or, without a query, to the next change. */
function jump(direction) {
  const targets = [...byId("view").querySelectorAll(view.query ? ".match" : ".hunk")];
  const current = targets.findIndex((line) => line.classList.contains("current"));
  targets[current]?.classList.remove("current");
  const next = targets.at((current < 0 ? Math.min(direction, 0) : current + direction) % targets.length);
  next?.classList.add("current");
  next?.scrollIntoView({ block: "center" });
}

/** Goes to the first step with a match, if the shown one has none. */
async function goToMatch(direction) {
  const query = byId("search").value;
  if (query !== view.query) await search(query);
  const first = steps.findIndex((_, state) => countHits(getChosen(), state));
  if (first >= 0 && !countHits(getChosen(), view.state)) await goTo(first);
  jump(direction);
}
