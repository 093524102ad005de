// One verdict: its cases, and its times or its estimate.

const MOST_CASES_UNFOLDED = 6;

/** @param {Verdict} verdict */
const verdictLine = (verdict) => [
  statusMark(verdict.status),
  html("span", { class: "dim" }, verdict.cases.total > 0 && ` ${verdict.cases.passed}/${verdict.cases.total}`, ` ${times(verdict.speedup)}`,
    verdict.estimate && `· ${say("estimate {}", microseconds(verdict.estimate.microseconds))}, ${floorOf(verdict.estimate)}`),
];

/** @param {Verdict} verdict */
const caseCounts = ({ cases, derived_cases: derived }) => [
  cases.total > 0 && html("small", {}, say("Cases: {} passed, {} failed and {} skipped, of {}.", cases.passed, cases.failed, cases.skipped, cases.total)),
  derived.total > 0 && html("small", {},
    say("Derived cases: {} passed, {} failed and {} refused by the host, of {}.", derived.passed, derived.failed, derived.refused, derived.total)),
];

/**
 * @param {string} title
 * @param {Finding[]} findings
 */
const findingsOf = (title, findings) => findings.length > 0 && folded(`${say(title)} (${findings.length})`, () =>
  table(["Case", "Inputs", "Reason"], findings.map((finding) => [finding.case, finding.inputs, html("pre", {}, finding.message)])));

/**
 * The share of the time for which each pipe is busy.
 * @param {Pipes} [pipes]
 */
const pipesOf = (pipes = {}) => html("div", { class: "bars pipes" }, Object.entries(pipes).filter(([, share]) => share > 0)
  .flatMap(([pipe, share]) => [html("span", {}, pipe), bar("live", Math.min(share, 1)), html("span", {}, percent(share))]));

/** @param {NonNullable<Verdict["timing"]>} timing */
function timingOf({ cases }) {
  const hasPipes = cases.some((row) => row.pipes);
  return table(["Case", "Reference", "Candidate", "Speed-up", ...(hasPipes ? ["Pipes"] : [])], cases.map((row) =>
    [row.case, microseconds(row.reference_us), microseconds(row.candidate_us), times(row.reference_us / row.candidate_us),
      ...(hasPipes ? [pipesOf(row.pipes)] : [])]));
}

/** @param {NonNullable<Verdict["estimate"]>} estimate */
const estimateOf = ({ bound, advice, cases, lines, timeline }) => [
  html("small", {}, say("Bound by {}. No card has measured this.", translate(bound))),
  ...advice.map((text) => html("p", {}, text)),
  timeline && launchTimelineOf(timeline),
  lines.length > 0 && table(["Costliest lines", "Call", "Pipe", "Share"], lines.map(({ line, call, pipe, share }) =>
    [translate(line), translate(call), pipe, percent(share)])),
  folded(`${say("Cases and their pipes")} (${cases.length})`, () => table(["Case", "Estimate", "Floor", "Cores", "Pipes"], cases.map((row) =>
    [row.case, microseconds(row.microseconds), microseconds(row.floor_microseconds), row.cores, pipesOf(row.pipes)])), cases.length <= MOST_CASES_UNFOLDED),
];

/** @param {Verdict} verdict */
function verdictDetails(verdict) {
  const { message, notes, diagnosis, timing, estimate } = verdict;
  return [
    message && html("pre", {}, message),
    ...caseCounts(verdict),
    ...notes.map((note) => html("small", {}, note)),
    diagnosis && html("div", { class: "alert live" },
      html("b", {}, `${say("Diagnosis")}: ${diagnosis.phase}`),
      diagnosis.cases.map(({ cause, fix }) => html("p", {}, html("span", {}, cause), html("small", {}, fix)))),
    findingsOf("Failed cases", verdict.failures),
    findingsOf("Skipped cases", verdict.skips),
    findingsOf("Derived cases that the host refused", verdict.refusals),
    timing && folded(say("Speed-ups"), () => timingOf(timing), true),
    estimate && folded(say("Estimates"), () => estimateOf(estimate), true),
  ];
}
