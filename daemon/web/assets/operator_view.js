// One operator: its attempts, round by round, its kernel, and its conversation.

/**
 * @param {number} campaign
 * @param {Attempt} attempt
 * @param {number} round
 * @returns {Promise<Record<string, string>>}
 */
const loadSources = async (campaign, attempt, round) =>
  round < 0 ? {} : (await ask(`campaigns/${campaign}/attempts/${attempt.id}/sources`, { round })).sources;

/**
 * @param {number} campaign
 * @param {Attempt} attempt
 * @param {Round} round
 * @param {Element} tries
 */
function roundBlock(campaign, attempt, { number, verdict, agent_end }, tries) {
  const content = () => {
    const changes = html("div");
    Promise.all([loadSources(campaign, attempt, number - 1), loadSources(campaign, attempt, number)]).then(
      ([before, after]) => fill(changes, html("small", {}, say("Changes")), changedFiles(before, after)),
      (refusal) => fill(changes, refusal.message));
    return [tries, number > 0 && html("small", {}, say("agent: {}", translate(agent_end))), ...verdictDetails(verdict), changes];
  };
  const isBest = number === attempt.best_round;
  const title = [html("b", {}, number === 0 ? say("Given kernel") : say("Round {}", number)), " ", ...verdictLine(verdict), isBest && ` · ${say("best")}`];
  return html("div", { class: "round" }, folded(title, content, isBest || number >= (attempt.rounds.at(-1)?.number ?? 0) - 2));
}

/**
 * @param {Try} each
 * @param {number} index
 */
function tryBlock({ at_ms, command, result }, index) {
  const status = [...(result ?? "").matchAll(/^([A-Z_]+) \(backend: /gm)].at(-1)?.[1];
  const title = [say("Try {}", index + 1), " ", status && statusMark(status), html("span", { class: "dim" }, ` ${moment(at_ms, true)}`)];
  return html("div", { class: "try" }, folded(title, () =>
    [html("pre", { class: "dim" }, command), html("pre", {}, result ?? say("Its result has not been recorded."))]));
}

/**
 * An attempt's rounds, each with its tries. Those after the last round are of one that has not been judged.
 * @param {number} campaign
 * @param {Attempt} attempt
 */
function roundsOf(campaign, attempt) {
  const places = [...attempt.rounds, null].map(() => html("div"));
  return {
    nodes: [...attempt.rounds.map((round, index) => roundBlock(campaign, attempt, round, places[index])), places[attempt.rounds.length]],
    showTries: (/** @type {Try[]} */ tries) => places.forEach((node, index) => {
      const [from, to] = [attempt.rounds[index - 1]?.ended_ms ?? 0, attempt.rounds[index]?.ended_ms ?? Infinity];
      const own = tries.filter(({ at_ms }) => at_ms > from && at_ms <= to);
      const title = to === Infinity && own.length > 0 && html("b", {}, say("Round {}", (attempt.rounds.at(-1)?.number ?? 0) + 1));
      redraw(node, own, () => [title, own.map(tryBlock)]);
    }),
  };
}

/** @param {Table} workloads */
const workloadsOf = ({ columns, rows }) => [
  heading("Workloads"),
  table(columns, rows.map((row) => row.map((cell, index) =>
    columns[index] === "Status" ? statusMark(String(cell)) : typeof cell === "number" ? Number(cell.toPrecision(5)) : cell))),
];

/**
 * @param {Attempt[]} attempts
 * @param {Attempt} attempt
 */
function attemptName(attempts, attempt) {
  const ofItsSample = attempts.filter(({ sample }) => sample === attempt.sample);
  return [
    ofItsSample.length < attempts.length && say("Sample {}", attempt.sample),
    ofItsSample.length > 1 && say("Attempt {}", ofItsSample.indexOf(attempt) + 1),
  ].filter(Boolean).join(", ");
}

/**
 * @param {number} id
 * @param {string} name
 * @returns {View}
 */
function operatorView(id, name) {
  const [top, tabs, rounds, kernel, talk] = ["summary", "attempts", "rounds", "kernel", "conversation"].map((part) => html("section", { id: part }));
  const commands = commandsFor(id);
  let isWhole = false;
  let shown = /** @type {ReturnType<typeof conversation> | null} */ (null);
  let drawn = /** @type {ReturnType<typeof roundsOf> | null} */ (null);
  let [tries, triesOf, kernelOf] = [/** @type {Try[]} */ ([]), "", ""];

  /**
   * @param {Campaign} campaign
   * @param {Operator} operator
   */
  function head(campaign, operator) {
    const isOpen = ["PENDING", "RUNNING"].includes(operator.status);
    const download = (/** @type {string} */ route, /** @type {string} */ label) =>
      html("a", { class: "button", href: address(`campaigns/${id}/${route}`, { name }) }, say(label));
    return [
      html("a", { href: `#campaign=${id}` }, `← ${campaign.output}`),
      html("div", { class: "row" }, html("h1", {}, name), statusMark(operator.status), originMarks(campaign)),
      campaign.takes_orders && html("p", { class: "row" },
        commands.button("Cancel", "cancel", isOpen && isLive(campaign), name),
        commands.button("Retry", "retry", !isOpen && operator.status !== "PASSED", name),
        commands.button("Pause campaign", "pause", canPause(campaign)),
        commands.button("Resume campaign", "resume", canResume(campaign))),
      commands.answer,
      html("small", {}, translate(campaign.running.find((row) => row.name === name)?.activity ?? "")),
      !isOpen && (operator.verdict && !operator.attempts?.at(-1)?.rounds.length ? verdictDetails(operator.verdict) : html("p", {}, operator.gist)),
      operator.has_solution && html("p", { class: "row" }, download("folder", "Download folder"), download("solution", "Download solution")),
    ];
  }

  /**
   * @param {Operator} operator
   * @param {Attempt[]} attempts
   * @param {Attempt} attempt
   */
  function showTabs(operator, attempts, attempt) {
    const outcome = (/** @type {Attempt} */ each) =>
      each.state === "running" ? "RUNNING" : each.rounds.find(({ number }) => number === each.best_round)?.verdict.status;
    const tab = (/** @type {Attempt} */ each) => {
      const click = () => {
        keepInPlace({ attempt: String(each.id) });
        return refresh();
      };
      return html("button", { click, "aria-pressed": each === attempt && "true" },
        attemptName(attempts, each), " ", statusMark(outcome(each) ?? ""), each.id === operator.best_attempt && ` · ${say("best")}`);
    };
    redraw(tabs, [attempts.map(outcome), attempt.id, operator.best_attempt], () =>
      [attempts.length > 1 && html("div", { class: "row" }, attempts.map(tab), attempt.model, originMarks(attempt))]);
  }

  /** @param {Attempt} attempt */
  async function showKernel(attempt) {
    const facts = `${attempt.id} ${attempt.best_round} ${attempt.rounds.length > 0}`;
    if (kernelOf === facts) return;
    const files = wholeFiles(await loadSources(id, attempt, attempt.best_round));
    kernelOf = facts;
    fill(kernel, files.length > 0 && [html("h2", {}, attempt.best_round === 0 ? say("Given kernel") : say("The kernel of round {}", attempt.best_round)), ...files]);
  }

  /** @param {Attempt} attempt */
  async function showConversation(attempt) {
    const hasPassed = attempt.state !== "running" && attempt.best_round > 0 && attempt.rounds.some((round) => round.verdict.status === "PASSED");
    if (shown?.attempt !== attempt.id || shown.hasPassed !== hasPassed) {
      shown = conversation(id, attempt.id, hasPassed);
      [isWhole, tries] = [false, []];
      fill(talk, shown.nodes);
    }
    if (!isWhole) await shown.update();
    isWhole = attempt.state === "finished";
    const facts = `${attempt.id} ${attempt.state} ${shown.length()}`;
    if (triesOf !== facts) tries = (await ask(`campaigns/${id}/attempts/${attempt.id}/tries`)).tries;
    triesOf = facts;
    drawn?.showTries(tries);
  }

  /** @param {Campaign[]} campaigns */
  async function update(campaigns) {
    const campaign = campaignAmong(campaigns, id);
    const operator = await loadOperator(campaign, name);
    const activity = campaign.running.find((row) => row.name === name)?.activity;
    redraw(top, [operator.status, operator.verdict, campaign.state, campaign.takes_orders, activity], () => head(campaign, operator));
    commands.update(campaign);
    if (operator.workloads) fill(rounds, workloadsOf(operator.workloads));
    const attempts = operator.attempts ?? [];
    const usual = operator.status !== "RUNNING" ? operator.best_attempt : attempts.find(({ state }) => state === "running")?.id;
    const attempt = [Number(place().get("attempt")), usual].map((wanted) => attempts.find((each) => each.id === wanted)).find(Boolean) ?? attempts.at(-1);
    if (!attempt) return;
    showTabs(operator, attempts, attempt);
    redraw(rounds, [attempt.id, attempt.rounds.length], () => (drawn = roundsOf(id, attempt)).nodes);
    await showKernel(attempt);
    await showConversation(attempt);
  }

  return { nodes: [top, tabs, rounds, kernel, talk], update };
}
