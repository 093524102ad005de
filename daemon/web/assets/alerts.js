// What needs a person, and what that person can do.

/** @type {Record<string, string>} */
const ALERT_TITLES = {
  paused: "Paused", stopped: "Stopped early", waiting: "Waiting", failed: "Failed", interrupted: "Interrupted",
  provider: "Provider", card: "Card quarantined", common_error: "The same error", unwritten: "Cannot write",
};

/**
 * The first that fits an alert's kind and text is its advice.
 * @type {[RegExp, string][]}
 */
const ADVICE = [
  [/^provider .*?: quota exhausted/, "Top up its quota, or add a key to its key file."],
  [/^provider .*?: key refused/, "Put a working key in its key file, or run the campaign again with one."],
  [/^provider .*?: (unreachable|no such model)/, "Check its address and its model, and that its server is up."],
  [/^paused no endpoint works/, "It goes on by itself once one does."],
  [/^paused by opsmith pause/, "No attempt starts until you resume it."],
  [/^(paused the disk|unwritten)/, "Make room on the disk, or mend the folder's permissions. It then goes on by itself."],
  [/^stopped .* is spent/, "Run its command again with a higher budget."],
  [/^stopped no endpoint/, "Check the address, the key and the model, and then resume it or run its command again."],
  [/^stopped (?!.*--resume)/, "Resume it, or run its command again, for what is left."],
  [/^failed/, "Mend the cause, and then resume it or run its command again."],
  [/^card/, "Look at it with npu-smi. It is used again once it passes a check."],
  [/^waiting/, "See opsmith devices and opsmith status for what holds it up."],
  [/^common_error/, "Open one of these operators. The cause may be in the set-up, and not in the kernels."],
];

/**
 * @param {string} title
 * @param {string} text
 * @param {...Child} more
 */
const alertBox = (title, text, ...more) =>
  html("div", { class: "alert bad", role: "alert" }, html("b", {}, say(title), ": "), html("span", {}, text), more);

/** @param {Campaign} campaign */
const needsYou = (campaign) => campaign.alerts.length > 0 && !["finished", "cancelled"].includes(campaign.state);

/** @param {Endpoint} endpoint */
const nextTry = ({ retry_at_ms }) =>
  retry_at_ms && retry_at_ms > Date.now() ? say("It is tried again at {}.", moment(retry_at_ms, true)) : say("The next request tries it again.");

/**
 * @param {Campaign} campaign
 * @param {Commands} commands
 */
function alertsOf(campaign, commands) {
  const box = (/** @type {Campaign["alerts"][0]} */ { kind, text }) => {
    const endpoint = kind === "provider" && campaign.endpoints.find(({ name, fault }) => text === `${name}: ${fault}`);
    const advice = ADVICE.find(([fits]) => fits.test(`${kind} ${text}`))?.[1];
    // Each endpoint has an alert of its own.
    const brief = kind === "paused" && text.startsWith("no endpoint works") ? "no endpoint works" : text;
    // A campaign that only waits is still running, and has nothing to resume.
    const title = campaign.state === "interrupted" && kind === "stopped" ? "Interrupted"
      : campaign.state === "running" && kind === "paused" ? "Waiting" : ALERT_TITLES[kind] ?? kind;
    return alertBox(
      title,
      endpoint ? `${endpoint.name}: ${translate(endpoint.fault ?? "")}`
        : kind === "common_error" ? text.replace(/[A-Z_]+/, (status) => say(status)) : translate(brief),
      html("small", {}, [advice && say(advice), endpoint && nextTry(endpoint)].filter(Boolean).join(" ")),
      endpoint && campaign.takes_orders && commands.button("Try now", "resume", campaign.state === "running"));
  };
  return campaign.alerts.filter(({ kind }) => kind !== "stopped" || campaign.state !== "cancelled").map(box);
}

/**
 * What `alertsOf` draws, without the milliseconds by which a next try wavers.
 * @param {Campaign} campaign
 */
const alertFacts = (campaign) =>
  [campaign.alerts, campaign.state, campaign.takes_orders, campaign.endpoints.map((endpoint) => endpoint.fault && nextTry(endpoint))];

const allIsWell = () => html("p", { class: "alert good" }, say("Nothing needs you."));
