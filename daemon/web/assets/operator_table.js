// Operators, sorted, searched, and a hundred at a time.

const ROWS_A_PAGE = 100;

/** @type {[string, (row: Row) => number | string][]} */
const COLUMNS = [
  ["Operator", (row) => row.level * 1e9 + row.id],
  ["Status", (row) => row.status],
  ["Cases", (row) => row.passed / (row.total || 1)],
  ["Rounds", (row) => row.rounds],
  ["Speed-up", (row) => row.speedup ?? 0],
  ["Estimate", (row) => timesFloor(row.estimate)],
  ["Time", (row) => row.seconds],
];

/** @param {number} campaign */
function operatorTable(campaign) {
  let rows = /** @type {Row[]} */ ([]);
  let isEmulated = false;
  const kept = place();
  let column = Math.max(COLUMNS.findIndex(([title]) => title === kept.get("sort")), 0);
  let [direction, first] = [kept.has("descending") ? -1 : 1, Math.max(Math.floor(Number(kept.get("from"))) || 0, 0)];
  const turnTo = (/** @type {number} */ row) => {
    first = row;
    keepInPlace({ search: search.value, sort: column > 0 ? COLUMNS[column][0] : "", descending: direction < 0 ? "1" : "", from: first > 0 ? String(first) : "" });
    draw();
  };
  const search = html("input", { type: "search", value: kept.get("search") ?? "", placeholder: say("Search"), "aria-label": say("Search"), input: () => turnTo(0) });
  const body = html("div");

  const sorter = (/** @type {string} */ title, /** @type {number} */ index) => {
    const click = () => {
      [column, direction] = [index, index === column ? -direction : 1];
      turnTo(0);
    };
    return html("button", { click }, say(title), index === column && (direction > 0 ? " ↑" : " ↓"));
  };

  const cells = (/** @type {Row} */ row) => [
    operatorLink(campaign, row.name),
    [statusMark(row.status), html("small", {}, row.gist), row.given_kernel === "kept" && html("small", {}, say("as given"))],
    row.total > 0 && `${row.passed}/${row.total}`,
    row.rounds > 0 && row.rounds,
    times(row.speedup),
    row.estimate && [microseconds(row.estimate.microseconds), html("small", {}, floorOf(row.estimate))],
    row.ended_ms !== null && duration(row.seconds),
  ];

  function draw() {
    const words = search.value.toLowerCase().split(" ");
    const key = COLUMNS[column][1];
    const found = rows
      .filter((row) => words.every((word) => `${row.name} ${row.status} ${say(row.status)} ${row.gist}`.toLowerCase().includes(word)))
      .sort((a, b) => (key(a) < key(b) ? -direction : key(a) > key(b) ? direction : 0));
    // The address may name a page that is no longer there.
    if (first >= found.length) first = 0;
    const shown = found.slice(first, first + ROWS_A_PAGE);
    // A campaign has one backend, so it has measurements or estimates.
    const absent = isEmulated ? "Speed-up" : "Estimate";
    const isShown = (/** @type {unknown} */ cell, /** @type {number} */ index) => COLUMNS[index][0] !== absent;
    redraw(body, [shown, found.length, column, direction, absent], () => [
      table(COLUMNS.map(([title], index) => sorter(title, index)).filter(isShown), shown.map((row) => cells(row).filter(isShown))),
      found.length === 0 && rows.length > 0 && noPlot("No operator fits the search."),
      (found.length > ROWS_A_PAGE || first > 0) && html("div", { class: "row" },
        html("button", { disabled: first === 0, click: () => turnTo(first - ROWS_A_PAGE) }, say("Previous")),
        html("button", { disabled: first + ROWS_A_PAGE >= found.length, click: () => turnTo(first + ROWS_A_PAGE) }, say("Next")),
        say("{}–{} of {}", first + 1, first + shown.length, found.length)),
    ]);
  }

  return {
    node: html("section", { id: "operators" }, html("div", { class: "row" }, html("h2", { class: "grow" }, say("Operators")), search), body),
    show(/** @type {Row[]} */ latest, /** @type {string} */ backend) {
      [rows, isEmulated] = [latest, backend === "emulator"];
      draw();
    },
  };
}
