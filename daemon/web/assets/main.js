// Chooses the view by the address, and keeps it current.

const [HEADER, MAIN] = [...document.querySelectorAll("header, main")];
const TROUBLE = html("div");
let current = /** @type {{key: string, view: View} | null} */ (null);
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
  const label = (/** @type {Campaign} */ each) => `${needsYou(each) ? "⚠ " : ""}${campaignName(each)} (${say(each.state)})`;
  redraw(HEADER, [campaigns.map(label), shown?.id, language], () => {
    const options = campaigns.map((each) => html("option", { value: each.id, selected: each === shown }, label(each)));
    const choice = html("select", { "aria-label": say("Campaign") }, html("option", { value: "" }, say("All campaigns")), options);
    choice.addEventListener("change", () => (location.hash = choice.value && `campaign=${choice.value}`));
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
  const { campaigns, isDaemon } = await loadCampaigns();
  const wanted = place();
  // Only the address chooses a campaign, so the one that a command reaches never changes by itself.
  const id = wanted.has("campaign") ? Number(wanted.get("campaign")) : !isDaemon && campaigns.length === 1 ? campaigns[0].id : null;
  const campaign = campaigns.find((each) => each.id === id);
  document.documentElement.lang = language;
  drawHeader(campaigns, campaign);

  const operator = wanted.get("operator");
  const key = JSON.stringify([id, operator, language]);
  const isNew = current?.key !== key;
  if (isNew || !current) {
    current = { key, view: id === null ? overview() : operator === null ? campaignView(id) : operatorView(id, operator) };
    fill(MAIN, TROUBLE, current.view.nodes);
    scrollTo(0, 0);
  }
  const subject = operator ?? (campaign && `${campaign.summary.passed}/${campaign.summary.total}`) ?? say("All campaigns");
  document.title = `${campaigns.some(needsYou) ? "⚠ " : ""}${subject} · opsmith`;
  if (!document.hidden || isNew || report) await current.view.update(campaigns);
}

/** @param {Error} [failure] */
function showTrouble(failure) {
  const isLost = failure instanceof NoAnswer;
  MAIN.classList.toggle("lost", isLost);
  const hint = html("small", {}, say("If the run has ended, its result is in report.html in its output folder."));
  fill(TROUBLE,
    failure && (isLost ? alertBox("Not connected", say("This is what was last heard."), hint) : alertBox("Error", translate(failure.message))),
    report?.isLastWord && html("p", { class: "alert live" }, html("span", {},
      say("The run has ended, and its server with it. For its rounds and conversations, run: {}", `opsmith serve --output ${report.campaign.output}`))));
  MAIN.prepend(TROUBLE);
}

// One at a time, however fast the news comes.
async function refresh() {
  isStale = true;
  if (isRefreshing) return;
  for (isRefreshing = true; isStale; ) {
    isStale = false;
    await show().then(() => showTrouble(), showTrouble);
  }
  isRefreshing = false;
}

if (preference("theme")) document.documentElement.dataset.theme = preference("theme") ?? "";
addEventListener("hashchange", () => {
  current = null;
  return refresh();
});
refresh();
if (!report) {
  // A browser allows six connections to one server, so a hidden tab holds one only if it has the lock, and tells the rest.
  const otherTabs = new BroadcastChannel("end");
  let events = /** @type {EventSource | null} */ (null);
  let releaseLock = /** @type {((value?: unknown) => void) | null} */ (null);
  const keepResult = (/** @type {MessageEvent} */ { data }) => {
    const [campaign] = JSON.parse(data).campaigns;
    report ??= { campaign: { ...campaign, takes_orders: false }, operators: campaign.operators, isLastWord: true };
    listen();
    return refresh();
  };
  const listen = () => {
    if (report) releaseLock?.();
    if (report || (document.hidden && !releaseLock)) {
      events?.close();
      events = null;
    } else if (!events || events.readyState === EventSource.CLOSED) {
      events = new EventSource(address("events"));
      events.addEventListener("message", refresh);
      events.addEventListener("end", (event) => {
        otherTabs.postMessage(event.data);
        return keepResult(event);
      });
    }
  };
  listen();
  otherTabs.addEventListener("message", keepResult);
  // There are locks only at a loopback address, or behind TLS.
  navigator.locks?.request("events", () => new Promise((release) => {
    releaseLock = release;
    listen();
  }));
  addEventListener("visibilitychange", () => {
    listen();
    return refresh();
  });
  // Time passes without news too, and a server with many viewers refuses further streams.
  setInterval(refresh, 5000);
}
