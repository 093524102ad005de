// Every node is made here, and text only ever becomes a text node.

/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} Attributes */

/**
 * @param {Element} parent
 * @param {...(Child | Child[])} children
 */
function fill(parent, ...children) {
  const shown = children.flat().filter((child) => child || child === 0);
  parent.replaceChildren(...shown.map((child) => (child instanceof Node ? child : String(child))));
}

/**
 * @template {Element} Made
 * @param {Made} node
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function furnish(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false && value !== undefined) node.setAttribute(name, String(value));
  }
  fill(node, ...children);
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...(Child | Child[])} children
 */
const html = (tag, attributes = {}, ...children) => furnish(document.createElement(tag), attributes, children);

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {...(Child | Child[])} children
 */
const svg = (tag, attributes, ...children) =>
  furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} title */
const heading = (title) => html("h2", {}, say(title));

/**
 * @param {Child[]} columns
 * @param {(Child | Child[])[][]} rows
 */
function table(columns, rows) {
  const head = html("tr", {}, columns.map((column) => html("th", {}, typeof column === "string" ? say(column) : column)));
  const labels = columns.map((column) => typeof column === "string" && say(column));
  const body = rows.map((row) => html("tr", {}, row.map((cell, index) => html("td", { "data-label": labels[index] }, cell))));
  // On a phone, each row of a wide table becomes a block of labelled cells.
  return html("div", { class: "scrolls" }, html("table", { class: columns.length > 4 && labels.every(Boolean) && "wide" }, head, body));
}

/**
 * @param {string} colour
 * @param {number} share
 */
function bar(colour, share) {
  const node = html("i", { class: colour });
  node.style.width = `${100 * share}%`;
  return node;
}

/**
 * Its content is made when it is first opened.
 * @param {Child | Child[]} summary
 * @param {() => Child | Child[]} content
 */
function folded(summary, content, isOpen = false) {
  const body = html("div");
  const open = () => body.hasChildNodes() || fill(body, content());
  if (isOpen) open();
  return html("details", { open: isOpen, toggle: open }, html("summary", {}, summary), body);
}

/** @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();

/**
 * Redraws only when the facts have changed, so that a selection or an open fold survives.
 * @param {Element} node
 * @param {unknown} facts
 * @param {() => (Child | Child[])[]} draw
 */
function redraw(node, facts, draw) {
  const text = JSON.stringify(facts);
  if (drawnFrom.get(node) === text) return;
  drawnFrom.set(node, text);
  fill(node, ...draw());
}

/** @param {string} status */
function colourOf(status) {
  if (status === "PASSED") return "good";
  if (status === "RUNNING") return "live";
  if (["PENDING", "CANCELLED", "SKIPPED"].includes(status)) return "dim";
  return ["INFRA_ERROR", "UNSUPPORTED", "INVALID_REFERENCE"].includes(status) ? "warn" : "bad";
}

/** @param {string} status */
const statusMark = (status) =>
  html("span", { class: colourOf(status), title: status }, say(status).split(/(?<=_)/).flatMap((part) => [part, html("wbr")]));

/** @param {{backend: string, model: string}} origin */
const originMarks = (origin) => [
  origin.backend === "emulator" &&
    html("span", { class: "badge warn", title: say("Kernels ran on the CPU emulator, not on a card.") }, say("Emulator")),
  /scripted/i.test(origin.model) &&
    html("span", { class: "badge warn", title: say("Its runs say nothing about a model.") }, say("Scripted model")),
];
