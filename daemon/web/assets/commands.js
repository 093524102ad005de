// Pause, resume, cancel and retry, and their answers.

/** @typedef {"pause" | "resume" | "cancel" | "retry"} Command */
/** @typedef {ReturnType<typeof commandsFor>} Commands */

const [ANSWER_LASTS_MS, REFUSAL_LASTS_MS] = [60_000, 10_000];

/**
 * Its buttons reach this campaign and no other.
 * @param {number} id
 */
function commandsFor(id) {
  const answer = html("span", { role: "status" });
  /** `about` is the state in which the page first saw the campaign after the answer. */
  let latest = /** @type {{text: string, isRefusal: boolean, at: number, about?: string} | null} */ (null);
  let isAsking = false;

  /**
   * @param {Command} command
   * @param {string} [operator]
   */
  async function send(command, operator) {
    if (isAsking) return;
    if (command === "cancel" && !confirm(say("Cancel {}?", operator ?? say("campaign {}", id)))) return;
    [isAsking, latest] = [true, null];
    fill(answer);
    const outcome = await ask(`campaigns/${id}/${command}`, operator ? { operators: operator } : {}, "POST").then(
      (done) => ({ text: done.text, isRefusal: false }), (refusal) => ({ text: refusal.message, isRefusal: true }));
    [isAsking, latest] = [false, { ...outcome, at: performance.now() }];
    await refresh();
  }

  return {
    answer,

    /**
     * A button keeps its place and its meaning whatever the state, so that a second tap cannot undo the first.
     * @param {string} label
     * @param {Command} command
     * @param {boolean} applies
     * @param {string} [operator]
     */
    button: (label, command, applies, operator) =>
      html("button", { disabled: !applies, click: () => send(command, operator) }, say(label)),

    /**
     * Shows the answer for as long as it is true.
     * @param {Campaign} campaign
     */
    update(campaign) {
      if (!latest || campaign.asked_at < latest.at) return;
      const state = isLive(campaign) && campaign.state !== "paused" ? "running" : campaign.state;
      latest.about ??= state;
      const hasEndedAgain = latest.text === "started again" && !isLive(campaign);
      const isOld = performance.now() - latest.at > (latest.isRefusal ? REFUSAL_LASTS_MS : ANSWER_LASTS_MS);
      const isPast = isOld || (state !== latest.about && !hasEndedAgain);
      const text = hasEndedAgain ? say("It was started, and has ended again as {}.", say(campaign.state)) : translate(latest.text);
      answer.className = latest.isRefusal ? "bad" : "dim";
      if (isPast) latest = null;
      redraw(answer, latest && [text, latest.at], () => [latest && text]);
    },
  };
}

/** @param {Campaign} campaign */
const canPause = (campaign) => ["starting", "running"].includes(campaign.state);
/** @param {Campaign} campaign */
const canResume = (campaign) => !canPause(campaign) && campaign.state !== "finished";
