// What changed in a candidate from one round to the next.

/** Past this many pairs of lines, all that differs is shown as replaced. */
const MOST_PAIRS = 4e6;
const CONTEXT_LINES = 2;

/**
 * @param {string[]} before
 * @param {string[]} after
 * @returns {[" " | "-" | "+", string][]}
 */
function diffLines(before, after) {
  let [head, tail] = [0, 0];
  const shorter = Math.min(before.length, after.length);
  while (head < shorter && before[head] === after[head]) head += 1;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail += 1;
  const [old, fresh] = [before, after].map((lines) => lines.slice(head, lines.length - tail));

  // The length of the longest common subsequence of each pair of suffixes.
  const width = fresh.length + 1;
  const fits = old.length * fresh.length <= MOST_PAIRS;
  const common = new Uint16Array(fits ? (old.length + 1) * width : 0);
  for (let i = old.length - 1; fits && i >= 0; i -= 1) {
    for (let j = fresh.length - 1, at = i * width + j; j >= 0; j -= 1, at -= 1)
      common[at] = old[i] === fresh[j] ? common[at + width + 1] + 1 : Math.max(common[at + width], common[at + 1]);
  }

  /** @type {[" " | "-" | "+", string][]} */
  const lines = before.slice(0, head).map((line) => [" ", line]);
  for (let i = 0, j = 0; i < old.length || j < fresh.length; ) {
    if (fits && old[i] === fresh[j]) {
      lines.push([" ", old[i]]);
      [i, j] = [i + 1, j + 1];
    } else if (j === fresh.length || (i < old.length && (!fits || common[(i + 1) * width + j] >= common[i * width + j + 1]))) {
      lines.push(["-", old[i++]]);
    } else {
      lines.push(["+", fresh[j++]]);
    }
  }
  for (const line of before.slice(before.length - tail)) lines.push([" ", line]);
  return lines;
}

/** @param {ReturnType<typeof diffLines>} lines */
function diffBlock(lines) {
  const isNearAChange = (/** @type {number} */ at) =>
    lines.slice(Math.max(at - CONTEXT_LINES, 0), at + CONTEXT_LINES + 1).some(([mark]) => mark !== " ");
  const block = html("pre", { class: "diff" });
  for (let at = 0; at < lines.length; ) {
    const from = at;
    while (at < lines.length && !isNearAChange(at)) at += 1;
    if (at > from) block.append(html("span", { class: "dim" }, `⋯ ${say("{} unchanged lines", at - from)}`));
    if (at === lines.length) break;
    const [mark, text] = lines[at++];
    block.append(html(mark === "+" ? "ins" : mark === "-" ? "del" : "span", {}, `${mark} ${text}`));
  }
  return block;
}

/**
 * @param {Record<string, string>} before
 * @param {Record<string, string>} after
 */
function changedFiles(before, after) {
  const paths = Object.keys({ ...before, ...after }).filter((path) => before[path] !== after[path]).sort();
  const file = (/** @type {string} */ path) =>
    folded(path, () => diffBlock(diffLines(before[path]?.split("\n") ?? [], after[path]?.split("\n") ?? [])), path in before);
  return paths.length === 0 ? [noPlot("No file has changed.")] : paths.map(file);
}
