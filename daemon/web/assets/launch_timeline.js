// How the first block of a kernel's longest launch begins, pipe by pipe.

const PIPES_IN_ORDER = ["scalar", "mte2", "mte1", "cube", "vector", "fixpipe", "mte3"];

/** @param {LaunchTimeline} timeline */
function launchTimelineOf(timeline) {
  const calls = timeline.cores.flatMap((core) => core.calls);
  const from = Math.min(...calls.map(({ start }) => start));
  const span = Math.max(...calls.map((call) => call.start + call.microseconds - from), 0.001);
  const exactly = (/** @type {number} */ time) => `${time.toFixed(3)}\u00a0µs`;
  // A finger cannot hover, so a tap names a call too.
  const chosen = html("small", { class: "chosen" }, say("Point at a call, or tap it, for its line."));
  const block = (/** @type {LaunchTimeline["cores"][0]["calls"][0]} */ call) => {
    const name = () => fill(chosen, `${call.line} ${call.call} · `, say("{} from {}", exactly(call.microseconds), exactly(call.start)));
    const box = { x: (1000 * (call.start - from)) / span, width: Math.max((1000 * call.microseconds) / span - 1, 1.5) };
    return svg("rect", { ...box, height: 1, pointerenter: name, click: name });
  };
  const rows = (/** @type {LaunchTimeline["cores"][0]} */ core) => [
    html("small", { class: "whole" }, core.name, !core.is_whole && ` · ${say("its first {} calls", core.calls.length)}`),
    ...PIPES_IN_ORDER.flatMap((pipe) => {
      const blocks = core.calls.filter((call) => call.pipe === pipe).map(block);
      const frame = { class: "live", viewBox: "0 0 1000 1", preserveAspectRatio: "none", role: "img", "aria-label": pipe };
      return blocks.length === 0 ? [] : [html("span", {}, pipe), svg("svg", frame, blocks)];
    }),
  ];
  return html("div", { class: "timeline" },
    html("p", { class: "whole" }, say("Timeline of case {}: the first block of the launch at {}, which takes {}.", timeline.case, timeline.launch, microseconds(timeline.microseconds))),
    timeline.cores.flatMap(rows),
    html("small", { class: "ends" }, html("span", {}, exactly(from)), html("span", {}, exactly(from + span))),
    chosen);
}
