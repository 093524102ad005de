// A candidate's files, whole, with line numbers and highlighting.

const KEYWORDS = {
  cpp: "auto bool break case char class const constexpr continue default double else enum extern false float for half if inline " +
    "int namespace nullptr private public return sizeof static static_cast reinterpret_cast struct switch template true " +
    "typename unsigned using void while u?int\\d+_t __aicore__ __global__ __gm__ GM_ADDR",
  python: "and as assert class def elif else except False for from if import in is lambda None not or pass raise return self " +
    "True try while with",
};

/**
 * Its groups are named as the classes of page.css. Null for a file in neither language.
 * @param {string} path
 */
function tokensFor(path) {
  const isPython = path.endsWith(".py");
  if (!isPython && !/\.(asc|c|cc|cpp|h|hpp)$/.test(path)) return null;
  const comment = isPython ? "#.*" : String.raw`//.*|/\*[^]*?(?:\*/|$)`;
  const string = String.raw`"""[^]*?(?:"""|$)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`;
  const keyword = String.raw`#\w+|\b(?:${KEYWORDS[isPython ? "python" : "cpp"].replaceAll(" ", "|")})\b`;
  return new RegExp(String.raw`(?<dim>${comment})|(?<good>${string})|(?<live>${keyword})|(?<warn>\b\d[\w.']*)`, "g");
}

/**
 * @param {string} path
 * @param {string} text
 */
function sourceBlock(path, text) {
  const lines = [html("code")];
  const add = (/** @type {string} */ piece, colour = "") => piece.split("\n").forEach((part, index) => {
    if (index > 0) lines.push(html("code"));
    if (part) lines[lines.length - 1].append(colour ? html("span", { class: colour }, part) : part);
  });
  const [body, tokens] = [text.replace(/\n$/, ""), tokensFor(path)];
  let at = 0;
  for (const token of tokens ? body.matchAll(tokens) : []) {
    add(body.slice(at, token.index));
    add(token[0], Object.keys(token.groups ?? {}).find((name) => token.groups?.[name]));
    at = token.index + token[0].length;
  }
  add(body.slice(at));
  const block = html("pre", { class: "source" });
  for (const line of lines) block.append(line);
  return block;
}

/** @param {Record<string, string>} files */
const wholeFiles = (files) => Object.keys(files).sort().map((path) =>
  folded(path, () => sourceBlock(path, files[path]), files[path].includes("__aicore__")));
