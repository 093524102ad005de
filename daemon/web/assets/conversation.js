// An attempt's threads, which grow while it runs.

/** @param {Message["calls"][0]} call */
function toolCall(call) {
  const values = Object.entries(JSON.parse(call.arguments)).map(([name, value]) =>
    [name, typeof value === "string" ? value : JSON.stringify(value, null, 1)]);
  const gist = values.find(([name]) => ["command", "file_path", "description"].includes(name)) ?? values[0];
  return folded([html("b", {}, call.name), " ", html("span", { class: "dim" }, gist?.[1].slice(0, 120))], () =>
    values.flatMap(([name, text]) => [html("small", {}, name), html("pre", {}, text)]));
}

/** @param {Message} message */
function messageBlock({ role, content, thinking, calls }) {
  const text = () => html(role === "tool" ? "pre" : "p", {}, content);
  const isLong = role !== "assistant" && content.length > 600;
  return html("div", { class: `message ${role}${calls.length > 0 ? " calls" : ""}` },
    html("small", {}, say(role)),
    thinking && folded(html("span", { class: "dim" }, say("Thinking")), () => html("p", { class: "dim" }, thinking), thinking.length < 400),
    content && (isLong ? folded(`${content.slice(0, 120)}…`, text) : text()),
    calls.map(toolCall));
}

/**
 * Sub-agents are numbered, since several may be of one type, and so are several threads of the main agent.
 * @param {Trajectory["threads"]} threads
 * @param {number} index
 */
function threadName(threads, index) {
  const { name, is_sub_agent, part } = threads[index];
  const starts = (/** @type {Trajectory["threads"]} */ some) => some.filter((each) => each.is_sub_agent === is_sub_agent && each.part === 1).length;
  const who = [say(is_sub_agent ? "Sub-agent" : "Main agent"), starts(threads) > 1 && starts(threads.slice(0, index + 1))].filter(Boolean).join(" ");
  return [who, name, (part > 1 || threads[index + 1]?.part > 1) && say("part {}", part)].filter(Boolean).join(" · ");
}

/**
 * @param {number} campaign
 * @param {number} attempt
 * @param {boolean} hasPassed Then its samples are shown first, and all that was said on request.
 */
function conversation(campaign, attempt, hasPassed) {
  const route = `campaigns/${campaign}/attempts/${attempt}/trajectory`;
  const [tabs, messages, awaited] = [html("div", { class: "row" }), html("div", { id: "messages" }), html("small")];
  let [thread, whole, digest, length, turn] = [0, hasPassed ? 0 : 1, "", 0, 0];
  /** A thread's id, since a compaction changes the indexes. */
  let chosen = /** @type {string | null} */ (null);

  const startAnew = (/** @type {number} */ index) => {
    [thread, digest] = [index, ""];
    fill(messages);
    return update();
  };

  const toggle = () => {
    [chosen, whole] = [null, 1 - whole];
    return startAnew(0);
  };

  const tab = (/** @type {Trajectory["threads"][0]} */ { id }, /** @type {number} */ index, /** @type {Trajectory["threads"]} */ threads) => {
    const click = () => {
      chosen = id;
      return startAnew(index);
    };
    return html("button", { click, "aria-pressed": index === thread && "true" }, threadName(threads, index));
  };

  /** @returns {Promise<void>} */
  async function update() {
    const ownTurn = ++turn;
    const page = /** @type {Trajectory} */ (await ask(route, { thread, whole, offset: messages.childElementCount, limit: 1000 }));
    if (ownTurn !== turn) return;
    const kept = page.threads.findIndex(({ id }) => id === chosen);
    const wanted = kept >= 0 ? kept : Math.max(page.threads.map((each) => each.is_sub_agent).lastIndexOf(false), 0);
    if (wanted !== thread || page.digest_before !== digest) return startAnew(wanted);
    redraw(tabs, [page.threads.map(({ id }) => id), thread, whole], () => [
      page.threads.map(tab),
      page.threads.length === 0 ? noPlot(whole ? "Nothing has been recorded." : "It gives no training sample.") :
        html("a", { class: "button", href: address(route, { thread, whole, download: 1 }) }, say("Download conversation")),
      hasPassed && html("button", { click: toggle }, say(whole ? "Show the training sample" : "Show all that was said")),
    ]);
    messages.append(...page.messages.map(messageBlock));
    [digest, length] = [page.digest, page.threads.reduce((sum, each) => sum + each.total, 0)];
    fill(awaited, messages.lastElementChild?.classList.contains("calls") && say("No result of this call has been recorded."));
    if (messages.childElementCount < (page.threads[thread]?.total ?? 0)) await update();
  }

  return { attempt, hasPassed, nodes: [heading("Conversation"), tabs, messages, awaited], update, length: () => length };
}
