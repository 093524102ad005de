// A campaign: what needs a person first, and then the rest.

/** @typedef {{nodes: Node[], update: (campaigns: Campaign[]) => Promise<void>}} View */

/** @param {Campaign} campaign */
const headline = (campaign) => [
  html("div", { class: "row" }, html("h1", {}, say("{} of {} passed", campaign.summary.passed, campaign.summary.total)), stateMark(campaign), originMarks(campaign)),
  html("small", {}, [campaign.output, campaign.agent, campaign.model, campaign.checks && say(`${campaign.checks} checks`)].filter(Boolean).join(" · ")),
];

/** @param {Campaign} campaign */
function figuresOf(campaign) {
  const { summary, folder } = campaign;
  const { total, passed, failed, passed_benchmark_checks = 0, passed_from_given = 0, passed_as_given = 0 } = summary;
  const rate = (/** @type {number} */ count) => (passed + failed > 0 ? percent(count / (passed + failed)) : "–");
  return [
    ...progressOf(summary),
    passed_from_given > 0 && html("small", {},
      say("{} of the passes started from a given kernel; an agent improved {} of those.", passed_from_given, passed_from_given - passed_as_given)),
    html("div", { class: "figures" },
      figure("Done", `${passed + failed} / ${total}`),
      figure("Pass rate", rate(passed)),
      passAtFigures(summary),
      campaign.checks === "thorough" && figure("Under benchmark checks", rate(passed_benchmark_checks)),
      timeFigure(campaign),
      spendFigure(campaign)),
    folder && html("small", {}, say("It shares its output folder. The plots and the table show the whole folder, where {} of {} passed.", folder.passed, folder.total)),
  ];
}

/**
 * @param {Campaign} campaign
 * @param {Row[]} rows
 */
function queueOf(campaign, rows) {
  const next = rows.filter((row) => row.status === "PENDING" && !campaign.folder).slice(0, 8).map((row) => row.name);
  const line = (/** @type {Campaign["running"][0]} */ { name, round, activity, since_ms }) =>
    html("p", {}, operatorLink(campaign.id, name), html("span", { class: "dim" }, round > 0 && ` · ${say("Round {}", round)}`, ` · ${translate(activity)}`, ` · ${say("since {}", moment(since_ms))}`));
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
    html("span", { class: endpoint.fault ? "bad" : "good" }, endpoint.fault ? translate(endpoint.fault) : say("working")),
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
  const [top, buttons, alerts, figures] = [html("div"), html("div", { class: "row commands" }), html("div"), html("div")];
  const [cards, queue, providers] = ["cards", "queue", "providers"].map((name) => html("section", { id: name }));
  const plots = html("div", { id: "plots", class: "columns" });
  const [commands, operators] = [commandsFor(id), operatorTable(id)];
  let [rows, revision] = [/** @type {Row[]} */ ([]), /** @type {string | null} */ (null)];

  return {
    nodes: [
      // The buttons are above all that comes and goes, so that none moves under a finger.
      html("section", { id: "summary" }, buttons, top, commands.answer, alerts, figures),
      ...(report?.comparison ? [comparisonOf(report.comparison)] : []),
      html("div", { class: "columns" }, cards, queue, providers),
      plots,
      operators.node,
    ],
    async update(campaigns) {
      const campaign = campaignAmong(campaigns, id);
      const facts = { ...campaign, running: 0, revision: 0, endpoints: 0, asked_at: 0 };
      redraw(top, facts, () => headline(campaign));
      redraw(figures, [facts, expectedEnd(campaign)], () => figuresOf(campaign));
      const canRetry = campaign.summary.failed + campaign.summary.cancelled > 0;
      redraw(buttons, [campaign.state, canRetry, campaign.takes_orders], () => !campaign.takes_orders ? [] : [
        commands.button("Pause", "pause", canPause(campaign)),
        commands.button("Resume", "resume", canResume(campaign)),
        commands.button("Retry failed", "retry", canRetry),
        commands.button("Cancel", "cancel", isLive(campaign)),
      ]);
      commands.update(campaign);
      const needy = campaigns.filter((other) => other !== campaign && needsYou(other));
      redraw(alerts, [alertFacts(campaign), needy.map(campaignName)], () => [
        alertsOf(campaign, commands),
        needy.length > 0 ? needyLinks(needy) : campaign.alerts.length === 0 && isLive(campaign) && allIsWell(),
      ]);
      redraw(providers, [campaign.endpoints, campaign.state], () => providersOf(isLive(campaign) ? campaign.endpoints : []));
      if (isLive(campaign) && !report) await showCards(cards);
      else fill(cards);
      if (revision !== campaign.revision) {
        rows = await loadRows(campaign);
        revision = campaign.revision;
        operators.show(rows, campaign.backend);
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
