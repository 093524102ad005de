// A campaign's progress and figures, for its own page and for the overview.

/**
 * @param {string} label
 * @param {string} value
 * @param {Child} [remark]
 */
const figure = (label, value, remark) => html("div", {}, html("small", {}, say(label)), html("b", {}, value), remark && html("small", {}, remark));

/** @param {Campaign} campaign */
const stateMark = (campaign) => html("span", { class: `badge state ${campaign.state === "running" ? "live" : "dim"}` },
  html("span", {}, say(campaign.state)), html("span", {}, say("unknown")));

/** @param {Summary} summary */
function progressOf({ total, passed, failed, running, pending, cancelled }) {
  const counts = Object.entries({ failed, running, pending, cancelled }).filter(([, count]) => count > 0);
  return [
    html("div", { class: "progress" }, bar("good", passed / total), bar("bad", failed / total), bar("live", running / total)),
    html("small", {}, counts.map(([kind, count]) => say(`{} ${kind}`, count)).join(" · ")),
  ];
}

/** @param {Campaign} campaign */
const expectedEnd = ({ seconds_left }) => (seconds_left === null ? "" : moment(Date.now() + 1000 * seconds_left));

/** @param {Campaign} campaign */
const timeFigure = (campaign) => isLive(campaign) && (campaign.seconds_left === null ? figure("Time left", "–") :
  figure("Time left", `≈ ${duration(campaign.seconds_left)}`, say("until about {}", expectedEnd(campaign))));

/**
 * The user gives prices without a currency, so the page cannot name one.
 * @param {Campaign} campaign
 */
const spendFigure = ({ summary: { spend }, folder }) => spend &&
  figure(folder ? "Spend of the folder" : "Spend", say("{} tokens", compact(spend.tokens)),
    spend.cost !== null && say("cost {} in your prices' currency", spend.cost.toFixed(spend.cost < 1 ? 4 : 2)));

/**
 * For the first and the last k, where there are several.
 * @param {Summary} summary
 */
function passAtFigures({ pass_at_k = {} }) {
  const all = Object.entries(pass_at_k);
  return all.length < 2 ? [] : [all[0], all[all.length - 1]].map(([k, chance]) => figure(`pass@${k}`, `${(100 * chance).toFixed(1)}%`));
}
