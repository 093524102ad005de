#include "daemon/web/status_page.hpp"

#include "base/text.hpp"

namespace opsmith::daemon {
namespace {

constexpr std::string_view kPage = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="refresh" content="3">
<title>{{done}}/{{total}} · opsmith</title>
<style>
  :root { color-scheme: light dark; --good: #1a7f37; --bad: #cf222e; --live: #0969da; --dim: #656d76; }
  @media (prefers-color-scheme: dark) { :root { --good: #3fb950; --bad: #ff7b72; --live: #58a6ff; --dim: #9198a1; } }
  body { font: 15px/1.45 system-ui, sans-serif; max-width: 72rem; margin: 0 auto; padding: 1rem; }
  h1 { font-size: 1.4rem; margin: 0; } h2 { font-size: 1.05rem; margin: 1.6rem 0 .3rem; }
  p { margin: .3rem 0; overflow-wrap: anywhere; } progress { width: 100%; }
  table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
  th, td { text-align: left; vertical-align: top; padding: .35rem .7rem .35rem 0; border-bottom: 1px solid #8884; }
  th { font-weight: 500; } th, small, .dim { color: var(--dim); } small { display: block; overflow-wrap: anywhere; }
  .good { color: var(--good); } .bad { color: var(--bad); } .live { color: var(--live); }
</style>
<h1>{{passed}} of {{total}} passed</h1>
<p>{{failed}} failed, {{running}} running, {{pending}} pending</p>
<progress value="{{done}}" max="{{total}}"></progress>
<p class="dim">Backend {{backend}} · agent {{agent}} · model {{model}}</p>
<p class="dim">{{output}}</p>
<p class="dim">Spent: {{spend}}</p>
<p class="bad" id="trouble">{{trouble}}</p>
<h2>Devices</h2>
<table id="devices">
<tr><th>NPU<th>Held by<th>Leases<th>Busy
{{devices}}</table>
<p class="dim">Waiting for a device: {{waiting}}</p>
<h2>Operators</h2>
<table id="operators">
<tr><th>Operator<th>Status<th>Cases<th>Rounds<th>Time
{{operators}}</table>
</html>
)";

std::string device_row(const Json& device) {
  const std::string state = device.at("state");
  const std::string detail = base::text_member(device, state == "quarantined" ? "ailment" : "holder");
  return fmt::format("<tr><td>{}<td class=\"{}\">{}<td>{}<td>{}\n", device.at("id").get<int>(),
                     state == "quarantined" ? "bad"
                     : state == "leased"    ? "live"
                                            : "dim",
                     base::html_text(state == "leased" ? detail
                                     : detail.empty()  ? state
                                                       : state + ": " + detail),
                     device.at("leases").get<int>(), base::clock_time(device.at("busy_seconds")));
}

std::string operator_row(const OperatorRow& row) {
  const sandbox::Verdict* verdict = row.is_settled() ? &row.result->verdict : nullptr;
  const char* colour = verdict != nullptr ? (verdict->passed() ? "good" : "bad") : row.running > 0 ? "live" : "dim";
  const bool has_cases = verdict != nullptr && verdict->cases.total > 0;
  return fmt::format("<tr><td>{}<td><span class=\"{}\">{}</span><small>{}</small><td>{}<td>{}<td>{}\n",
                     base::html_text(row.name), colour, row.status(),
                     base::html_text(verdict != nullptr ? gist(*verdict) : row.activity),
                     has_cases ? fmt::format("{}/{}", verdict->cases.passed, verdict->cases.total) : "", row.rounds(),
                     base::clock_time(row.seconds()));
}

}  // namespace

std::string render_status_page(const Plan& plan, const Board& board, const Json& hub_status) {
  std::string devices;
  for (const Json& device : hub_status.at("devices")) devices += device_row(device);
  std::string operators;
  for (const OperatorRow& row : board.operators) operators += operator_row(row);
  const Tally tally = board.tally();
  return base::fill_template(kPage,
                             {{"total", std::to_string(tally.total)},
                              {"done", std::to_string(tally.passed + tally.failed)},
                              {"passed", std::to_string(tally.passed)},
                              {"failed", std::to_string(tally.failed)},
                              {"running", std::to_string(tally.running)},
                              {"pending", std::to_string(tally.pending)},
                              {"waiting", hub_status.at("waiting").dump()},
                              {"backend", base::html_text(plan.origin.backend)},
                              {"agent", base::html_text(plan.origin.agent)},
                              {"model", plan.origin.model.empty() ? "(default)" : base::html_text(plan.origin.model)},
                              {"output", base::html_text(plan.output.native())},
                              {"spend", describe(board.spend())},
                              {"trouble", base::html_text(!board.halt.empty()   ? "Stopping: " + board.halt
                                                          : board.pause.empty() ? ""
                                                                                : "Paused: " + board.pause)},
                              {"devices", devices},
                              {"operators", operators}});
}

}  // namespace opsmith::daemon
