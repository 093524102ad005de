// One operator: its verdicts, round by round, and its conversation.

/** @param {Verdict} verdict */
const verdictLine = (verdict) => [
  statusMark(verdict.status),
  html("span", { class: "dim" }, verdict.cases.total > 0 && ` ${verdict.cases.passed}/${verdict.cases.total}`, ` ${times(verdict.speedup)}`,
    verdict.estimate && `· ${say("estimate {}", microseconds(verdict.estimate.microseconds))}, ${floorOf(verdict.estimate)}`),
];

/** @param {Verdict} verdict */
function verdictDetails({ message, notes, diagnosis, failures, skips, timing, estimate }) {
  const findings = [...failures, ...skips].map((finding) => [finding.case, finding.inputs, html("pre", {}, finding.message)]);
  const timings = timing?.cases.map((row) =>
    [row.case, `${row.reference_us.toFixed(1)} µs`, `${row.candidate_us.toFixed(1)} µs`, times(row.reference_us / row.candidate_us)]);
  return [
    message && html("pre", {}, message),
    ...notes.map((note) => html("small", {}, note)),
    diagnosis && html("div", { class: "alert live" },
      html("b", {}, `${say("Diagnosis")}: ${diagnosis.phase}`),
      diagnosis.cases.map(({ cause, fix }) => html("p", {}, html("span", {}, cause), html("small", {}, fix)))),
    findings.length > 0 && folded(`${say("Cases")} (${findings.length})`, () => table(["Case", "Inputs", "Error"], findings)),
    timings && folded(say("Speed-ups"), () => table(["Case", "Reference", "Candidate", "Speed-up"], timings), true),
    estimate && folded(say("Estimates"), () => [
      html("small", {}, say("Bound by {}. No card has measured this.", estimate.bound)),
      ...estimate.advice.map((advice) => html("p", {}, advice)),
      table(["Case", "Estimate", "Floor", "Cores"], estimate.cases.map((row) =>
        [row.case, microseconds(row.microseconds), microseconds(row.floor_microseconds), row.cores])),
    ], true),
  ];
}

/**
 * @param {number} campaign
 * @param {Attempt} attempt
 * @param {Round} round
 */
function roundBlock(campaign, attempt, { number, verdict, agent_end }) {
  const sources = async (/** @type {number} */ round) =>
    round < 0 ? {} : (await ask(`campaigns/${campaign}/attempts/${attempt.id}/sources`, { round })).sources;
  const content = () => {
    const changes = html("div");
    Promise.all([sources(number - 1), sources(number)]).then(
      ([before, after]) => fill(changes, changedFiles(before, after)),
      (refusal) => fill(changes, refusal.message));
    return [number > 0 && html("small", {}, `agent: ${agent_end}`), ...verdictDetails(verdict), changes];
  };
  const title = [html("b", {}, number === 0 ? say("Given kernel") : say("Round {}", number)), " ", ...verdictLine(verdict), number === attempt.best_round && ` · ${say("best")}`];
  return html("div", { class: "round" }, folded(title, content, number >= (attempt.rounds.at(-1)?.number ?? 0) - 2));
}

/** @param {Table} workloads */
const workloadsOf = ({ columns, rows }) => [
  heading("Workloads"),
  table(columns, rows.map((row) => row.map((cell, index) =>
    columns[index] === "Status" ? statusMark(String(cell)) : typeof cell === "number" ? Number(cell.toPrecision(5)) : cell))),
];

/**
 * @param {number} id
 * @param {string} name
 * @returns {View}
 */
function operatorView(id, name) {
  const [top, rounds, talk] = ["summary", "rounds", "conversation"].map((part) => html("section", { id: part }));
  const answer = html("span", { class: "dim", role: "status" });
  let chosen = /** @type {number | null} */ (null);
  let isWhole = false;
  let shown = /** @type {ReturnType<typeof conversation> | null} */ (null);

  /**
   * @param {Campaign} campaign
   * @param {Operator} operator
   */
  function head(campaign, operator) {
    const isOpen = ["PENDING", "RUNNING"].includes(operator.status);
    return [
      html("a", { href: `#campaign=${id}` }, `← ${campaign.output}`),
      html("div", { class: "row" }, html("h1", {}, name), statusMark(operator.status), originMarks(campaign)),
      html("small", {}, say(campaign.running.find((row) => row.name === name)?.activity ?? "")),
      operator.verdict && !isOpen && (operator.attempts?.at(-1)?.rounds.length ? html("p", {}, operator.gist) : verdictDetails(operator.verdict)),
      html("p", { class: "row" },
        isOpen && isLive(campaign) && orderButton(campaign, "Cancel", answer, name),
        !isOpen && operator.status !== "PASSED" && orderButton(campaign, "Retry", answer, name),
        isLive(campaign) && orderButton(campaign, campaign.state === "paused" ? "Resume campaign" : "Pause campaign", answer),
        operator.has_solution &&
          html("a", { class: "button", href: address(`campaigns/${id}/solution`, { name }) }, say("Download solution")),
        answer),
    ];
  }

  /** @param {Campaign} campaign */
  async function update(campaign) {
    const operator = await loadOperator(campaign, name);
    const activity = campaign.running.find((row) => row.name === name)?.activity;
    redraw(top, [operator.status, operator.verdict, campaign.state, activity], () => head(campaign, operator));
    if (operator.workloads) fill(rounds, workloadsOf(operator.workloads));
    const attempts = operator.attempts ?? [];
    const attempt = attempts.find((each) => each.id === chosen) ?? attempts.at(-1);
    if (!attempt) return;

    const tab = (/** @type {Attempt} */ each, /** @type {number} */ index) => {
      const click = () => {
        chosen = each.id;
        return update(campaign);
      };
      return html("button", { click, class: each === attempt ? "live" : "" }, say("Attempt {}", index + 1));
    };
    redraw(rounds, [attempts.length, attempt.id, attempt.rounds.length], () => [
      attempts.length > 1 && html("p", { class: "row" }, attempts.map(tab), attempt.model, originMarks(attempt)),
      attempt.rounds.map((round) => roundBlock(id, attempt, round)),
    ]);
    const hasPassed = attempt.state !== "running" && attempt.best_round > 0 && attempt.rounds.some((round) => round.verdict.status === "PASSED");
    if (shown?.attempt !== attempt.id || shown.hasPassed !== hasPassed) {
      shown = conversation(id, attempt.id, hasPassed);
      isWhole = false;
      fill(talk, shown.nodes);
    }
    if (!isWhole) await shown.update();
    isWhole = attempt.state === "finished";
  }

  return { nodes: [top, rounds, talk], update };
}
