// The plots, and the cards' timelines.

const PLOT = { width: 340, height: 130, left: 34, top: 10, bottom: 110 };

/**
 * @param {string} label
 * @param {number} most
 * @param {[number, string][]} ticks Shares of the width, and what stands there.
 * @param {Element[]} marks
 */
function plot(label, most, ticks, marks) {
  const level = (/** @type {number} */ y, /** @type {number} */ value) => [
    svg("line", { class: "axis", x1: PLOT.left, x2: PLOT.width, y1: y, y2: y }),
    svg("text", { x: PLOT.left - 5, y: y + 4, "text-anchor": "end" }, compact(value)),
  ];
  const labels = ticks.map(([share, text]) => {
    const anchor = share === 0 ? "start" : share === 1 ? "end" : "middle";
    return svg("text", { x: across(share), y: PLOT.height - 4, "text-anchor": anchor }, text);
  });
  const frame = { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": say(label) };
  return svg("svg", frame, level(PLOT.top, most), level(PLOT.bottom, 0), labels, marks);
}

/** @param {number} share */
const across = (share) => PLOT.left + share * (PLOT.width - PLOT.left - 1);
/** @param {number} share */
const up = (share) => PLOT.bottom - share * (PLOT.bottom - PLOT.top);
/** @param {string} text */
const noPlot = (text) => html("p", { class: "dim" }, say(text));

/**
 * @param {Campaign} campaign
 * @param {Row[]} rows
 */
function passesPlot(campaign, rows) {
  const ends = rows.flatMap((row) => (row.status === "PASSED" && row.ended_ms ? [row.ended_ms] : [])).sort((a, b) => a - b);
  if (ends.length === 0) return noPlot("None yet.");
  const start = Math.min(campaign.started_ms, ends[0]);
  const end = rows.reduce((latest, row) => Math.max(latest, row.ended_ms ?? 0), start + 1);
  const steps = ends.map((ms, index) => `H${across((ms - start) / (end - start))}V${up((index + 1) / ends.length)}`);
  const curve = svg("path", { class: "curve good", d: `M${across(0)} ${up(0)}${steps.join("")}H${across(1)}` });
  return plot("Passes over time", ends.length, [[0, timeOfDay(start)], [1, timeOfDay(end)]], [curve]);
}

/**
 * @param {string} label
 * @param {number[]} places Each falls in one of twelve bins, from 0 on. The outer two take the rest.
 * @param {[number, string][]} ticks
 * @param {(bin: number) => boolean} isGood
 */
function histogram(label, places, ticks, isGood) {
  const bins = Array(12).fill(0);
  for (const place of places) bins[Math.min(Math.max(Math.floor(place), 0), 11)] += 1;
  const most = Math.max(...bins);
  if (most === 0) return noPlot("None yet.");
  const bars = bins.map((count, index) => {
    const box = { x: across(index / 12) + 1, width: across(1 / 12) - across(0) - 2, y: up(count / most) };
    return svg("rect", { class: isGood(index) ? "good" : "warn", ...box, height: up(0) - box.y }, svg("title", {}, count));
  });
  return plot(label, most, ticks, bars);
}

/** @param {Row[]} rows */
const speedupsPlot = (rows) =>
  histogram("Speed-ups", rows.flatMap(({ speedup }) => (speedup ? [2 * Math.log2(speedup) + 6] : [])),
    [[0, "≤⅛×"], [1 / 3, "½×"], [1 / 2, "1×"], [2 / 3, "2×"], [1, "≥8×"]], (bin) => bin >= 6);

/** @param {Row[]} rows */
const estimatesPlot = (rows) => [
  histogram("Estimates", rows.map((row) => timesFloor(row.estimate)).filter(Boolean).map(Math.log2),
    [[0, "1"], [1 / 4, "8"], [1 / 2, "64"], [3 / 4, "512"], [1, "≥4096"]], (bin) => bin === 0),
  html("small", {}, say("Times the floor, by the cost model. No card has measured this.")),
];

/** @param {Row[]} rows */
function causesPlot(rows) {
  const counts = /** @type {Map<string, number>} */ (new Map());
  for (const { status } of rows) {
    if (["bad", "warn"].includes(colourOf(status))) counts.set(status, (counts.get(status) ?? 0) + 1);
  }
  const causes = [...counts].sort((a, b) => b[1] - a[1]);
  if (causes.length === 0) return noPlot("None yet.");
  const line = (/** @type {[string, number]} */ [status, count]) =>
    [html("span", {}, say(status)), bar(colourOf(status), count / causes[0][1]), html("span", {}, count)];
  return html("div", { class: "bars" }, causes.flatMap(line));
}

/** @param {Cards} cards */
function timelines(cards) {
  const start = cards.leases.reduce((first, lease) => Math.min(first, lease.from_ms), cards.now_ms - 1000);
  const span = cards.now_ms - start;
  const line = (/** @type {Device} */ device) => {
    const leases = cards.leases.filter((lease) => lease.device === device.id && lease.backend === device.backend);
    const blocks = leases.map(({ from_ms, to_ms, holder }) => {
      const box = { x: (1000 * (from_ms - start)) / span, width: Math.max((1000 * (to_ms - from_ms)) / span - 1, 1.5) };
      return svg("rect", { ...box, height: 1 }, svg("title", {}, `${holder}, ${duration((to_ms - from_ms) / 1000)}`));
    });
    const busy = leases.reduce((sum, lease) => sum + lease.to_ms - lease.from_ms, 0) / span;
    const detail = device.ailment ?? device.holder;
    return html("div", { class: "card" },
      html("b", {}, `NPU ${device.id}`),
      svg("svg", { class: "live", viewBox: "0 0 1000 1", preserveAspectRatio: "none" }, blocks),
      html("span", {}, say("{} busy", percent(busy))),
      html("small", { class: device.ailment ? "bad" : "" }, device.backend === "emulator" && `${say("Emulator")} · `, device.node && `${device.node} · `,
        say(device.state), detail && `: ${detail}`));
  };
  return [...cards.devices.map(line), html("small", {}, say("The last {}; {} waiting for a card", duration(span / 1000), cards.waiting))];
}
