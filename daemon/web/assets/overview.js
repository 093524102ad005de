// Every campaign, and the cards that they share.

/** @param {number} id */
function campaignTile(id) {
  const [top, alerts] = [html("div"), html("div")];
  const commands = commandsFor(id);
  const head = (/** @type {Campaign} */ campaign) => [
    html("div", { class: "row" }, html("h2", {}, html("a", { href: `#campaign=${id}` }, campaignName(campaign))), stateMark(campaign), originMarks(campaign)),
    html("small", {}, [campaign.output, campaign.model].filter(Boolean).join(" · ")),
    ...progressOf(campaign.summary),
    html("div", { class: "figures" },
      figure("Passed", `${campaign.summary.passed} / ${campaign.summary.total}`), timeFigure(campaign), spendFigure(campaign)),
  ];
  return {
    node: html("section", { class: "tile", "data-campaign": id }, top, alerts, commands.answer),
    update(/** @type {Campaign} */ campaign) {
      redraw(top, [campaign.output, campaign.model, campaign.state, campaign.summary, campaign.seconds_left, expectedEnd(campaign), !campaign.folder], () => head(campaign));
      redraw(alerts, alertFacts(campaign), () => alertsOf(campaign, commands));
      commands.update(campaign);
    },
  };
}

/** @param {Element} node */
async function showCards(node) {
  const lent = /** @type {Cards} */ (await ask("devices", { leases: 1 }));
  fill(node, lent.devices.length > 0 && [heading("Cards"), ...timelines(lent)]);
}

/** @returns {View} */
function overview() {
  const [top, list, cards] = [html("section", { id: "overview" }), html("div", { class: "columns" }), html("section", { id: "cards" })];
  const tiles = /** @type {Map<number, ReturnType<typeof campaignTile>>} */ (new Map());
  return {
    nodes: [top, list, cards],
    async update(campaigns) {
      const [live, needy] = [campaigns.filter(isLive), campaigns.filter(needsYou)];
      redraw(top, [campaigns.length, live.length, needy.map(campaignName)], () => [
        html("h1", {}, live.length === 0 ? say("No campaign is running.") : say("Campaigns running: {} of {}", live.length, campaigns.length)),
        needy.length > 0 ? needyLinks(needy) : campaigns.length > 0 && allIsWell(),
      ]);
      const inOrder = [...campaigns].sort((a, b) => Number(isLive(b)) - Number(isLive(a)) || b.id - a.id);
      const nodes = inOrder.map((campaign) => {
        const tile = tiles.get(campaign.id) ?? campaignTile(campaign.id);
        tiles.set(campaign.id, tile);
        tile.update(campaign);
        return tile.node;
      });
      redraw(list, inOrder.map(({ id }) => id), () => nodes);
      if (!report) await showCards(cards);
    },
  };
}

/** @param {Campaign[]} needy */
const needyLinks = (needy) => html("p", { class: "alert bad row needy" }, html("b", {}, say("Needs you:")),
  needy.map((each) => html("a", { href: `#campaign=${each.id}` }, campaignName(each))));
