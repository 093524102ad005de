// Where the facts come from: the server, or the report that the file holds. openapi.json describes the shapes.

/**
 * @typedef {{microseconds: number, floor_microseconds: number}} Estimate
 * @typedef {{name: string, id: number, level: number, status: string, gist: string, passed: number, total: number,
 *   rounds: number, seconds: number, speedup: number | null, estimate: Estimate | null,
 *   given_kernel: "kept" | "changed" | null, ended_ms: number | null}} Row
 * @typedef {{total: number, passed: number, failed: number, running: number, pending: number, cancelled: number,
 *   passed_benchmark_checks?: number, passed_from_given?: number, passed_as_given?: number,
 *   spend?: {tokens: number, cost: number | null}}} Summary
 * @typedef {{name: string, model: string, fault: string | null, in_flight: number, limit: number | null}} Endpoint
 * @typedef {{id: number, output: string, state: string, backend: string, agent: string, model: string, checks: string,
 *   summary: Summary, started_ms: number, seconds_left: number | null, revision: string, takes_orders: boolean,
 *   alerts: {kind: string, text: string}[], endpoints: Endpoint[],
 *   running: {name: string, round: number, activity: string, since_ms: number}[]}} Campaign
 * @typedef {{id: number, backend: string, node: string | null, state: string, holder: string | null, ailment: string | null}} Device
 * @typedef {{device: number, backend: string, holder: string, from_ms: number, to_ms: number}} Lease
 * @typedef {{devices: Device[], waiting: number, leases: Lease[], now_ms: number}} Cards
 * @typedef {{case: number, inputs: string, message: string}} Finding
 * @typedef {{status: string, backend: string, message: string, notes: string[], speedup: number | null,
 *   cases: {passed: number, total: number}, failures: Finding[], skips: Finding[],
 *   timing: {cases: {case: number, reference_us: number, candidate_us: number}[]} | null,
 *   estimate: (Estimate & {bound: string, advice: string[], cases: (Estimate & {case: number, cores: number})[]}) | null,
 *   diagnosis?: {phase: string, skill: string, cases: {cause: string, fix: string}[]} | null}} Verdict
 * @typedef {{number: number, verdict: Verdict, agent_end: string}} Round
 * @typedef {{id: number, state: string, model: string, backend: string, best_round: number, rounds: Round[]}} Attempt
 * @typedef {{columns: string[], rows: (string | number | null)[][]}} Table
 * @typedef {Row & {verdict: Verdict | null, attempts?: Attempt[], workloads?: Table, has_solution?: boolean}} Operator
 * @typedef {{role: string, content: string, thinking: string, calls: {name: string, arguments: string}[]}} Message
 * @typedef {{threads: {name: string, is_sub_agent: boolean, part: number, total: number}[], messages: Message[]}} Trajectory
 * @typedef {{baseline: string, backend: string, model: string,
 *   changes: {name: string, kind: string, before: string, after: string}[]}} Comparison
 */

/** @type {{campaign: Campaign, operators: Operator[], comparison?: Comparison} | null} */
const REPORT = JSON.parse(document.getElementById("report")?.textContent ?? "null");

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
async function askForAll(route, list, limit, more = {}) {
  for (let all = /** @type {unknown[]} */ ([]); ; ) {
    const page = await ask(route, { offset: all.length, limit, ...more });
    all = all.concat(page[list]);
    if (all.length >= page.total || page[list].length === 0) return all;
  }
}

const loadCampaigns = async () =>
  REPORT ? [REPORT.campaign] : /** @type {Campaign[]} */ (await askForAll("campaigns", "campaigns", 100, { operators: 0 }));

/** @param {Campaign} campaign */
const loadRows = async (campaign) =>
  REPORT?.operators ?? /** @type {Row[]} */ (await askForAll(`campaigns/${campaign.id}/operators`, "operators", 5000));

/**
 * @param {Campaign} campaign
 * @param {string} name
 * @returns {Promise<Operator>}
 */
async function loadOperator(campaign, name) {
  if (!REPORT) return ask(`campaigns/${campaign.id}/operator`, { name });
  return REPORT.operators.find((operator) => operator.name === name) ?? Promise.reject(new Error(`there is no operator ${name}`));
}

/**
 * A button that gives an order, and shows the answer in `answer`.
 * @param {Campaign} campaign
 * @param {string} label
 * @param {Element} answer
 * @param {string} [operator]
 */
function orderButton(campaign, label, answer, operator) {
  const order = label.split(" ")[0].toLowerCase();
  const click = async () => {
    if (order === "cancel" && !confirm(say("Cancel {}?", operator ?? campaign.output))) return;
    const asked = ask(`campaigns/${campaign.id}/${order}`, operator ? { operators: operator } : {}, "POST");
    fill(answer, await asked.then((done) => done.text, (refusal) => refusal.message));
  };
  return campaign.takes_orders && html("button", { click }, say(label));
}

/** @param {Campaign} campaign */
const isLive = (campaign) => ["starting", "running", "paused"].includes(campaign.state);
