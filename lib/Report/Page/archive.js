// The run's data. A state is the input (0) or what a step leaves (from 1). A
// section's text stays packed until it is needed; see TextArchive.h.

const run = JSON.parse(byId("run").textContent);
const notMeasured = new Set(run.notMeasured);
const NUMBER_MARK = "\x01";

async function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

function readLeb128(bytes, isSigned) {
  const numbers = new Int32Array(bytes.length);
  let count = 0, value = 0, shift = 0;
  for (const byte of bytes) {
    value |= (byte & 0x7f) << shift;
    shift += 7;
    if (byte & 0x80) continue;
    numbers[count++] = isSigned && byte & 0x40 && shift < 32 ? value | (-1 << shift) : value;
    value = shift = 0;
  }
  return numbers.subarray(0, count);
}

/** All versions of one section's text. */
class Archive {
  static async unpack(packed) {
    const [templates, lines, numbers] = await Promise.all(packed.map(inflate));
    return new Archive(new TextDecoder().decode(templates).split("\n"),
                       readLeb128(lines, false), readLeb128(numbers, true));
  }

  constructor(templates, lines, numbers) {
    /** Each is the pieces of text around its numbers. */
    this.templates = templates.map((text) => text.split(NUMBER_MARK));
    this.numbers = numbers;
    this.versions = [];
    const lastUses = [];
    let start = 0, at = 0, firstNumber = 0;
    for (let i = 0; i < lines.length; i++) {
      if (lines[i] === 0) {
        this.versions.push({ lines: lines.subarray(start, i), firstNumber });
        [start, firstNumber] = [i + 1, at];
        continue;
      }
      const index = (lines[i] = lines[i] === 1 ? lastUses.length : lines[i] - 2);
      const count = this.templates[index].length - 1;
      const last = lastUses[index];
      if (last !== undefined) for (let k = 0; k < count; k++) numbers[at + k] += numbers[last + k];
      lastUses[index] = at;
      at += count;
    }
  }

  /** With `wanted`, only the lines of the templates that it has as true. */
  getLines(version, wanted = null) {
    const lines = [];
    let at = this.versions[version].firstNumber;
    for (const index of this.versions[version].lines) {
      const pieces = this.templates[index];
      if (!wanted || wanted[index]) {
        let line = pieces[0];
        for (let k = 1; k < pieces.length; k++) line += this.numbers[at + k - 1] + pieces[k];
        lines.push(line);
      }
      at += pieces.length - 1;
    }
    return lines;
  }
}

/** A kernel, a host function, or the rest of the module. */
class Section {
  constructor({ name, paths, versions, samples, archive }) {
    this.name = name;
    this.paths = paths;
    this.versions = versions.map(([state, lineCount, assemblyLine]) => ({ state, lineCount, assemblyLine }));
    this.samples = samples;
    this.packed = archive;
  }

  getArchive() {
    return (this.archive ??= Archive.unpack(this.packed));
  }

  /** -1 before the first. */
  findVersion(state) {
    return this.versions.findLastIndex((version) => version.state <= state);
  }

  countLines(state) {
    return this.versions[this.findVersion(state)]?.lineCount ?? 0;
  }

  differs(from, to) {
    return this.findVersion(from) !== this.findVersion(to);
  }

  async getLines(state) {
    const version = this.findVersion(state);
    return version < 0 ? [] : (await this.getArchive()).getLines(version);
  }

  /** A value or null for each metric; empty where this is not a kernel, or cannot be read. */
  getMetrics(state) {
    if (notMeasured.has(state)) return [];
    return this.samples.findLast((sample) => sample[0] <= state)?.[1] ?? [];
  }

  /** Whether a path such as `@kernels::@matmul` names it. */
  isAt(path) {
    const symbols = path.split("::").map((symbol) => symbol.replace(/^@"?|"$/g, "")).join("/");
    return symbols === this.name || this.paths.some((own) => own.endsWith(`/${symbols}`));
  }
}

const MODULE_SECTION = "(module)";
const sections = run.sections.map((section) => new Section(section));
sections.sort((a, b) => (a.name === MODULE_SECTION) - (b.name === MODULE_SECTION));

/** The step that leaves each state. */
const steps = [{ name: "input", label: "input", number: 0 }, ...run.steps];
