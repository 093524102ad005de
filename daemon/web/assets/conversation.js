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
  return html("div", { class: `message ${role}` },
    html("small", {}, say(role)),
    thinking && folded(html("span", { class: "dim" }, say("Thinking")), () => html("p", { class: "dim" }, thinking), thinking.length < 400),
    content && (isLong ? folded(`${content.slice(0, 120)}…`, text) : text()),
    calls.map(toolCall));
}

/**
 * @param {number} campaign
 * @param {number} attempt
 * @param {boolean} hasPassed Then its samples are shown first, and all that was said on request.
 */
function conversation(campaign, attempt, hasPassed) {
  const route = `campaigns/${campaign}/attempts/${attempt}/trajectory`;
  const [tabs, messages] = [html("div", { class: "row" }), html("div", { id: "messages" })];
  let [thread, isChosen, whole] = [0, false, hasPassed ? 0 : 1];

  const toggle = () => {
    [thread, isChosen, whole] = [0, false, 1 - whole];
    fill(messages);
    return update();
  };

  const tab = (/** @type {Trajectory["threads"][0]} */ { name, is_sub_agent, part }, /** @type {number} */ index) => {
    const click = () => {
      [thread, isChosen] = [index, true];
      fill(messages);
      return update();
    };
    const title = [say(is_sub_agent ? "Sub-agent" : "Main agent"), name, part > 1 && `(${part})`].filter(Boolean).join(" ");
    return html("button", { click, class: index === thread ? "live" : "" }, title);
  };

  /** @returns {Promise<void>} */
  async function update() {
    const asked = { thread, whole, offset: messages.childElementCount, limit: 1000 };
    const page = /** @type {Trajectory} */ (await ask(route, asked));
    if (asked.thread !== thread || asked.whole !== whole || asked.offset !== messages.childElementCount) return;
    const latest = page.threads.map((each) => each.is_sub_agent).lastIndexOf(false);
    if (!isChosen && latest > thread) {
      thread = latest;
      fill(messages);
      return update();
    }
    redraw(tabs, [page.threads.length, thread, whole], () => [
      page.threads.map(tab),
      page.threads.length === 0 ? noPlot(whole ? "Nothing has been recorded." : "It gives no training sample.") :
        html("a", { class: "button", href: address(route, { thread, whole, download: 1 }) }, say("Download conversation")),
      hasPassed && html("button", { click: toggle }, say(whole ? "Show the training sample" : "Show all that was said")),
    ]);
    const total = page.threads[thread]?.total ?? 0;
    if (total < asked.offset) fill(messages); // The thread has been cut anew.
    messages.append(...page.messages.map(messageBlock));
    if (messages.childElementCount < total) await update();
  }

  return { attempt, hasPassed, nodes: [heading("Conversation"), tabs, messages], update };
}
