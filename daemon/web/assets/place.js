// What is on the screen is in the address, so that Back, a reload and a shared link all keep it.

const place = () => new URLSearchParams(location.hash.slice(1));

/**
 * Changes the address without a step in the history. An empty value is left out.
 * @param {Record<string, string>} changes
 */
function keepInPlace(changes) {
  const kept = place();
  for (const [name, value] of Object.entries(changes)) {
    if (value) kept.set(name, value);
    else kept.delete(name);
  }
  history.replaceState(null, "", `#${kept}`);
}

/**
 * @param {number} campaign
 * @param {string} name
 */
const operatorLink = (campaign, name) =>
  html("a", { href: `#${new URLSearchParams({ campaign: String(campaign), operator: name })}` }, name);

/** @param {Campaign} campaign */
const campaignName = (campaign) => `${campaign.id}: ${campaign.output.split("/").at(-1)}`;
