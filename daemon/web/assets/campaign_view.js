// A campaign: what needs a person first, and then the rest.

/** @typedef {{nodes: Node[], update: (campaign: Campaign) => Promise<void>}} View */

/** @type {Record<string, string>} */
const ALERT_TITLES = {
  paused: "Paused", stopped: "Stopped early", waiting: "Waiting", failed: "Failed", interrupted: "Interrupted",
  provider: "Provider", card: "Card quarantined", common_error: "The same error", unwritten: "Cannot write",
};

/**
 * @param {string} title
 * @param {string} text
 */
const alertBox = (title, text) => html("p", { class: "alert bad", role: "alert" }, html("b", {}, say(title), ": "), html("span", {}, text));

/** @param {Campaign} campaign */
function firstScreen(campaign) {
  const { total, passed, failed, running, pending, cancelled, passed_benchmark_checks = 0, spend } = campaign.summary;
  const { passed_from_given = 0, passed_as_given = 0 } = campaign.summary;
  const figure = (/** @type {string} */ label, /** @type {string} */ value) =>
    html("div", {}, html("small", {}, say(label)), html("b", {}, value));
  const rate = (/** @type {number} */ count) => (passed + failed > 0 ? percent(count / (passed + failed)) : "–");
  const counts = Object.entries({ failed, running, pending, cancelled }).filter(([, count]) => count > 0);
  return [
    html("div", { class: "row" },
      html("h1", {}, say("{} of {} passed", passed, total)),
      html("span", { class: `badge ${campaign.state === "running" ? "live" : "dim"}` }, say(campaign.state)),
      originMarks(campaign)),
    html("small", {}, [campaign.output, campaign.agent, campaign.model, campaign.checks && say(`${campaign.checks} checks`)]
      .filter(Boolean).join(" · ")),
    campaign.alerts.map(({ kind, text }) => alertBox(ALERT_TITLES[kind] ?? kind, text)),
    campaign.alerts.length === 0 && isLive(campaign) && html("p", { class: "alert good" }, say("Nothing needs you.")),
    html("div", { class: "progress" }, bar("good", passed / total), bar("bad", failed / total), bar("live", running / total)),
    html("small", {}, counts.map(([kind, count]) => say(`{} ${kind}`, count)).join(" · ")),
    passed_from_given > 0 && html("small", {},
      say("{} of the passes started from a given kernel; an agent improved {} of those.", passed_from_given, passed_from_given - passed_as_given)),
    html("div", { class: "figures" },
      figure("Done", `${passed + failed} / ${total}`),
      figure("Pass rate", rate(passed)),
      campaign.checks === "thorough" && figure("Under benchmark checks", rate(passed_benchmark_checks)),
      isLive(campaign) && figure("Time left", campaign.seconds_left === null ? "–" : `≈ ${duration(campaign.seconds_left)}`),
      spend && figure("Spend", spend.cost ? spend.cost.toFixed(2) : say("{} tokens", compact(spend.tokens)))),
  ];
}

/**
 * @param {Campaign} campaign
 * @param {Row[]} rows
 */
function queueOf(campaign, rows) {
  const next = rows.filter((row) => row.status === "PENDING").slice(0, 8).map((row) => row.name);
  const line = (/** @type {Campaign["running"][0]} */ { name, round, activity }) =>
    html("p", {}, operatorLink(campaign.id, name), html("span", { class: "dim" }, round > 0 && ` · ${say("Round {}", round)}`, ` · ${say(activity)}`));
  const more = campaign.running.length - 12;
  return !isLive(campaign) ? [] : [
    heading("Queue"),
    campaign.running.slice(0, 12).map(line),
    more > 0 && html("p", {}, `+ ${say("{} running", more)}`),
    next.length > 0 && html("small", {}, say("Next: {}", next.join(", ")), campaign.summary.pending > next.length && ", …"),
  ];
}

/** @param {Endpoint[]} endpoints */
function providersOf(endpoints) {
  const cells = (/** @type {Endpoint} */ endpoint) => [
    [endpoint.name, html("small", {}, endpoint.model)],
    endpoint.limit ? `${endpoint.in_flight} / ${endpoint.limit}` : endpoint.in_flight,
    html("span", { class: endpoint.fault ? "bad" : "good" }, endpoint.fault ?? say("working")),
  ];
  return endpoints.length === 0 ? [] : [heading("Providers"), table(["Provider", "In flight", "Status"], endpoints.map(cells))];
}

/** @param {Comparison} comparison */
function comparisonOf({ baseline, backend, model, changes }) {
  const cells = (/** @type {Comparison["changes"][0]} */ { name, kind, before, after }) =>
    [name, html("span", { class: ["fixed", "faster"].includes(kind) ? "good" : ["regressed", "slower"].includes(kind) ? "bad" : "warn" }, say(kind.replace("_", " "))), before, after];
  return html("section", { id: "comparison" }, html("h2", {}, say("Compared with {}", baseline), " ", originMarks({ backend, model })),
    changes.length === 0 ? noPlot("No change.") : table(["Operator", "Change", "Before", "After"], changes.map(cells)));
}

/**
 * @param {number} id
 * @returns {View}
 */
function campaignView(id) {
  const [top, orders, plots] = [html("div"), html("div", { class: "row" }), html("div", { id: "plots", class: "columns" })];
  const [cards, queue, providers] = ["cards", "queue", "providers"].map((name) => html("section", { id: name }));
  const answer = html("span", { class: "dim", role: "status" });
  const operators = operatorTable(id);
  let [rows, revision] = [/** @type {Row[]} */ ([]), /** @type {string | null} */ (null)];

  const orderLabels = (/** @type {Campaign} */ campaign) => [
    ...(campaign.state === "running" ? ["Pause"] : campaign.state === "finished" ? [] : ["Resume"]),
    ...(campaign.summary.failed + campaign.summary.cancelled > 0 ? ["Retry failed"] : []),
    ...(isLive(campaign) ? ["Cancel"] : []),
  ];

  return {
    nodes: [
      html("section", { id: "summary" }, top, orders),
      ...(REPORT?.comparison ? [comparisonOf(REPORT.comparison)] : []),
      html("div", { class: "columns" }, cards, queue, providers),
      plots,
      operators.node,
    ],
    async update(campaign) {
      redraw(top, { ...campaign, running: 0, revision: 0, endpoints: 0 }, () => firstScreen(campaign));
      const labels = orderLabels(campaign);
      redraw(orders, [labels, campaign.takes_orders], () => [labels.map((label) => orderButton(campaign, label, answer)), answer]);
      redraw(providers, [campaign.endpoints, campaign.state], () => providersOf(isLive(campaign) ? campaign.endpoints : []));
      const lent = /** @type {Cards | false} */ (isLive(campaign) && !REPORT && (await ask("devices", { leases: 1 })));
      fill(cards, lent && lent.devices.length > 0 && [heading("Cards"), ...timelines(lent)]);
      if (revision !== campaign.revision) {
        rows = await loadRows(campaign);
        revision = campaign.revision;
        operators.show(rows);
        fill(plots,
          html("section", {}, heading("Passes over time"), passesPlot(campaign, rows)),
          campaign.backend === "emulator"
            ? html("section", {}, heading("Estimates"), estimatesPlot(rows))
            : html("section", {}, heading("Speed-ups"), speedupsPlot(rows)),
          html("section", {}, heading("Failure causes"), causesPlot(rows)));
      }
      redraw(queue, [campaign.running, campaign.state, revision], () => queueOf(campaign, rows));
    },
  };
}
