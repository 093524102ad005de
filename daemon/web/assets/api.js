// Where the facts come from: the server, or the report that the file holds. openapi.json describes the shapes.

/**
 * @typedef {{microseconds: number, floor_microseconds: number}} Estimate
 * @typedef {{name: string, id: number, level: number, status: string, gist: string, passed: number, total: number,
 *   rounds: number, seconds: number, speedup: number | null, estimate: Estimate | null,
 *   given_kernel: "kept" | "changed" | null, ended_ms: number | null}} Row
 * @typedef {{total: number, passed: number, failed: number, running: number, pending: number, cancelled: number,
 *   passed_benchmark_checks?: number, passed_from_given?: number, passed_as_given?: number, pass_at_k?: Record<string, number>,
 *   spend?: {tokens: number, cost: number | null}}} Summary
 * @typedef {{name: string, model: string, fault: string | null, retry_at_ms: number | null, in_flight: number,
 *   limit: number | null}} Endpoint
 * @typedef {{id: number, output: string, state: string, backend: string, agent: string, model: string, checks: string,
 *   summary: Summary, started_ms: number, seconds_left: number | null, revision: string, takes_orders: boolean,
 *   own_summary?: Summary, folder?: Summary, asked_at: number, alerts: {kind: string, text: string}[], endpoints: Endpoint[],
 *   running: {name: string, round: number, activity: string, since_ms: number}[]}} Campaign
 * @typedef {{id: number, backend: string, node: string | null, state: string, holder: string | null, ailment: string | null}} Device
 * @typedef {{device: number, backend: string, holder: string, from_ms: number, to_ms: number}} Lease
 * @typedef {{devices: Device[], waiting: number, leases: Lease[], now_ms: number}} Cards
 * @typedef {{case: number, inputs: string, message: string}} Finding
 * @typedef {Record<string, number>} Pipes
 * @typedef {{case: number, launch: string, microseconds: number, cores: {name: string, is_whole: boolean,
 *   calls: {line: string, call: string, pipe: string, start: number, microseconds: number}[]}[]}} LaunchTimeline
 * @typedef {{status: string, backend: string, message: string, notes: string[], speedup: number | null,
 *   cases: {passed: number, failed: number, skipped: number, total: number},
 *   derived_cases: {passed: number, failed: number, refused: number, total: number},
 *   failures: Finding[], skips: Finding[], refusals: Finding[],
 *   timing: {cases: {case: number, reference_us: number, candidate_us: number, pipes?: Pipes}[]} | null,
 *   estimate: (Estimate & {bound: string, advice: string[], cases: (Estimate & {case: number, cores: number, pipes: Pipes})[],
 *     lines: {line: string, call: string, pipe: string, share: number}[], timeline?: LaunchTimeline}) | null,
 *   diagnosis?: {phase: string, skill: string, cases: {cause: string, fix: string}[]} | null}} Verdict
 * @typedef {{number: number, verdict: Verdict, agent_end: string, ended_ms: number}} Round
 * @typedef {{at_ms: number, command: string, result: string | null}} Try
 * @typedef {{id: number, sample: number, state: string, model: string, backend: string, best_round: number, rounds: Round[]}} Attempt
 * @typedef {{columns: string[], rows: (string | number | null)[][]}} Table
 * @typedef {Row & {verdict: Verdict | null, attempts?: Attempt[], workloads?: Table, has_solution?: boolean,
 *   best_attempt?: number | null}} Operator
 * @typedef {{role: string, content: string, thinking: string, calls: {name: string, arguments: string}[]}} Message
 * @typedef {{threads: {id: string, name: string, is_sub_agent: boolean, part: number, total: number}[], messages: Message[],
 *   digest_before: string, digest: string}} Trajectory
 * @typedef {{baseline: string, backend: string, model: string,
 *   changes: {name: string, kind: string, before: string, after: string}[]}} Comparison
 */

/**
 * A run that ends leaves one too, since its server ends with it.
 * @type {{campaign: Campaign, operators: Operator[], comparison?: Comparison, isLastWord?: boolean} | null}
 */
let report = JSON.parse(document.getElementById("report")?.textContent ?? "null");

/**
 * @param {string} route
 * @param {Record<string, string | number>} [query]
 */
function address(route, query = {}) {
  const search = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(query)) search.set(name, String(value));
  return `api/v1/${route}?${search}`;
}

class NoAnswer extends Error {}

/**
 * @param {string} route
 * @param {Record<string, string | number>} [query]
 */
async function ask(route, query = {}, method = "GET") {
  const response = await fetch(address(route, query), { method, signal: AbortSignal.timeout(20_000) }).catch(() => {
    throw new NoAnswer(say("Not connected"));
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/**
 * @param {string} route
 * @param {string} list
 * @param {number} limit
 */
async function askForAll(route, list, limit) {
  for (let all = /** @type {unknown[]} */ ([]); ; ) {
    const page = await ask(route, { offset: all.length, limit });
    all = all.concat(page[list]);
    if (all.length >= page.total || page[list].length === 0) return all;
  }
}

/**
 * A summary is of the whole output folder. Where campaigns share one, each gets its own counts, and `folder` the whole.
 * @returns {Promise<{campaigns: Campaign[], isDaemon: boolean}>}
 */
async function loadCampaigns() {
  const asked_at = performance.now();
  /** @type {{campaigns: Campaign[], is_daemon?: boolean}} */
  const { campaigns, is_daemon = false } = report ? { campaigns: [report.campaign] } : await ask("campaigns", { operators: 0, limit: 10_000 });
  const withOwnCounts = (/** @type {Campaign} */ campaign) => {
    if (!campaigns.some((other) => other !== campaign && other.output === campaign.output)) return { ...campaign, asked_at };
    const own = campaign.own_summary ?? { total: 0, passed: 0, failed: 0, running: 0, pending: 0, cancelled: 0 };
    return { ...campaign, asked_at, folder: campaign.summary, summary: { ...own, spend: campaign.summary.spend } };
  };
  return { campaigns: campaigns.map(withOwnCounts), isDaemon: is_daemon };
}

/**
 * @param {Campaign[]} campaigns
 * @param {number} id
 */
function campaignAmong(campaigns, id) {
  const found = campaigns.find((each) => each.id === id);
  if (!found) throw new Error(`there is no campaign ${id}`);
  return found;
}

/** @param {Campaign} campaign */
const loadRows = async (campaign) =>
  report?.operators ?? /** @type {Row[]} */ (await askForAll(`campaigns/${campaign.id}/operators`, "operators", 5000));

/**
 * @param {Campaign} campaign
 * @param {string} name
 * @returns {Promise<Operator>}
 */
async function loadOperator(campaign, name) {
  if (!report) return ask(`campaigns/${campaign.id}/operator`, { name });
  return report.operators.find((operator) => operator.name === name) ?? Promise.reject(new Error(`there is no operator ${name}`));
}

/** @param {Campaign} campaign */
const isLive = (campaign) => ["starting", "running", "paused"].includes(campaign.state);
