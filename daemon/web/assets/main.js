// Chooses the view by the address, and keeps it current.

const [HEADER, MAIN] = [...document.querySelectorAll("header, main")];
const TROUBLE = html("div");
let current = /** @type {{place: string, view: View} | null} */ (null);
let [isRefreshing, isStale] = [false, false];

function switchLanguage() {
  language = preference("language", language === "zh" ? "en" : "zh") ?? "en";
  return refresh();
}

function switchTheme() {
  const usual = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const { dataset } = document.documentElement;
  dataset.theme = preference("theme", (dataset.theme ?? usual) === "dark" ? "light" : "dark") ?? usual;
}

/**
 * @param {Campaign[]} campaigns
 * @param {Campaign | undefined} shown
 */
function drawHeader(campaigns, shown) {
  const label = (/** @type {Campaign} */ each) =>
    `${each.alerts.length > 0 && isLive(each) ? "⚠ " : ""}${each.id}: ${each.output.split("/").at(-1)} (${say(each.state)})`;
  redraw(HEADER, [campaigns.map(label), shown?.id, language], () => {
    const options = campaigns.map((each) => html("option", { value: each.id, selected: each === shown }, label(each)));
    const choice = html("select", { "aria-label": "campaign" }, options);
    choice.addEventListener("change", () => (location.hash = `campaign=${choice.value}`));
    return [
      html("a", { href: "#" }, "opsmith"),
      campaigns.length > 1 && choice,
      html("span", { class: "grow" }),
      html("button", { click: switchLanguage }, language === "zh" ? "English" : "中文"),
      html("button", { click: switchTheme, "aria-label": say("Theme") }, "◐"),
    ];
  });
}

async function show() {
  const campaigns = await loadCampaigns();
  const wanted = new URLSearchParams(location.hash.slice(1));
  const inOrder = [...campaigns].reverse();
  const campaign = inOrder.find(({ id }) => String(id) === wanted.get("campaign")) ??
    inOrder.find((each) => isLive(each) && each.alerts.length > 0) ?? inOrder.find(isLive) ?? inOrder.at(0);
  document.documentElement.lang = language;
  drawHeader(campaigns, campaign);
  if (!campaign) return fill(MAIN, TROUBLE, html("section", {}, say("No campaign is running.")));

  const operator = wanted.get("operator");
  const place = JSON.stringify([campaign.id, operator, language]);
  const isNew = current?.place !== place;
  if (isNew || !current) {
    current = { place, view: operator === null ? campaignView(campaign.id) : operatorView(campaign.id, operator) };
    fill(MAIN, TROUBLE, current.view.nodes);
    scrollTo(0, 0);
  }
  const { passed, total } = campaign.summary;
  document.title = `${campaign.alerts.length > 0 ? "⚠ " : ""}${operator ?? `${passed}/${total}`} · opsmith`;
  if (!document.hidden || isNew) await current.view.update(campaign);
}

// One at a time, however fast the news comes.
async function refresh() {
  isStale = true;
  if (isRefreshing) return;
  for (isRefreshing = true; isStale; ) {
    isStale = false;
    await show().then(() => fill(TROUBLE), (failure) => {
      const isLost = failure instanceof NoAnswer;
      fill(TROUBLE, isLost ? alertBox("Not connected", say("This is what was last heard.")) : alertBox("Error", failure.message));
      MAIN.prepend(TROUBLE);
    });
  }
  isRefreshing = false;
}

if (preference("theme")) document.documentElement.dataset.theme = preference("theme") ?? "";
addEventListener("hashchange", refresh);
refresh();
if (!REPORT) {
  // A browser allows six connections to one server, so only a tab that is in view holds one.
  let events = /** @type {EventSource | null} */ (null);
  const listen = () => {
    events?.close();
    events = document.hidden ? null : new EventSource(address("events"));
    events?.addEventListener("message", refresh);
  };
  listen();
  addEventListener("visibilitychange", listen);
  // Time passes without news too, and a server with many viewers refuses further streams.
  setInterval(refresh, 5000);
}
