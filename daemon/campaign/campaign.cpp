#include "daemon/campaign/campaign.hpp"

#include <exception>

#include "base/time.hpp"
#include "daemon/campaign/reports.hpp"

namespace opsmith::daemon {
namespace {

constexpr std::chrono::milliseconds kReviewPeriod(200);

agents::Spend spend_in(Store& store) {
  agents::Spend sum;
  for (const StoredOperator& op : store.operators()) sum += op.spend;
  return sum;
}

}  // namespace

Campaign::Campaign(Parts parts, std::vector<Task> to_run)
    : parts_(std::move(parts)),
      to_run_(std::move(to_run)),
      scheduler_(static_cast<size_t>(parts_.plan.jobs), parts_.plan.attempt_time_limit),
      devices_(parts_.loop, parts_.plan.devices, device_hooks()),
      account_(parts_.plan.campaign_budget, spend_in(parts_.output.store())),
      tools_{parts_.plan, parts_.crew, parts_.judge, parts_.output, devices_, account_} {
  Store& store = parts_.output.store();
  store.enrol(parts_.plan, to_run_);
  parts_.board.update([&](Board& board) {
    board.started_ms = store.started_ms();
    std::map<std::string, size_t> row_named;
    for (const StoredOperator& stored : store.operators()) {
      row_named[stored.name] = board.operators.size();
      board.operators.push_back({stored});
    }
    for (const sandbox::Operator& op : parts_.plan.operators) board.operators[row_named.at(op.name)].selected = true;
    for (const Task& task : to_run_) row_of_job_.push_back(row_named.at(task.op.name));
  });
  for (Job job = 0; job < to_run_.size(); ++job) scheduler_.enqueue(job);
}

int Campaign::run() {
  int interruption = 0;
  parts_.loop.on_interrupt([&](int signal) {
    interruption = signal;
    parts_.tell("interrupted; ending the agents");
    interrupt_all();
  });
  parts_.loop.post([this] {
    for (const int device : parts_.plan.devices) {
      parts_.output.log_for_device(device, fmt::format("in use by opsmith (backend: {})", parts_.plan.origin.backend));
    }
    advance();
  });

  std::exception_ptr failure;
  for (bool stopped = false; !stopped;) {
    try {
      parts_.loop.run();
      stopped = true;
    } catch (const std::exception&) {
      // Work whose result cannot be kept would be paid for twice.
      if (!failure) failure = std::current_exception();
      interrupt_all();
    }
  }
  if (failure) std::rethrow_exception(failure);
  parts_.board.update([](Board& board) { board.ended_ms = base::now_ms(); });
  write_reports(parts_.plan, parts_.board.snapshot());
  return interruption;
}

void Campaign::advance() {
  enforce_limits();
  for (const Job job : scheduler_.start_ready()) start(job);
  show_providers();
  parts_.loop.set_alarm(Clock::now() + kReviewPeriod, [this] { advance(); });
  if (running_.empty()) parts_.loop.stop();
}

void Campaign::enforce_limits() {
  const Plan& plan = parts_.plan;
  const Clock::time_point now = Clock::now();
  for (const auto& [job, running] : running_) scheduler_.excuse(job, running.attempt->vitals().lost_time(now));
  for (const Job job : scheduler_.take_overdue(now)) {
    running_.at(job).attempt->end_agent(
        Attempt::Limit::time, fmt::format("the attempt's --timeout of {} s is over", plan.attempt_time_limit.count()));
  }
  if (const std::string spent = account_.exhausted(); !spent.empty() && scheduler_.has_queue())
    halt("the campaign's " + spent + " is spent");
  if (plan.campaign_time_limit.count() == 0 || now - started_ < plan.campaign_time_limit) return;
  const std::string over = fmt::format("the campaign's {} s are over", plan.campaign_time_limit.count());
  if (scheduler_.has_queue()) halt(over);
  for (const auto& [job, running] : running_) running.attempt->end_agent(Attempt::Limit::campaign, over);
}

void Campaign::halt(const std::string& reason) {
  scheduler_.clear_queue();
  bool is_news = false;
  parts_.board.update([&](Board& board) {
    is_news = board.halt.empty();
    if (is_news) board.halt = reason;
  });
  if (is_news) parts_.tell("stopping: " + reason);
}

// Nothing else is needed to pause: attempts that wait keep their places.
void Campaign::show_providers() {
  agents::PoolStatus status = parts_.crew.gateway.pool().status();
  for (const auto& [job, running] : running_) {
    if (status.pause.empty()) status.pause = running.pause;
  }
  bool has_changed = false;
  parts_.board.update([&](Board& board) {
    if (!board.halt.empty() || running_.empty()) status.pause.clear();
    has_changed = board.pause.empty() != status.pause.empty() && board.halt.empty() && !running_.empty();
    board.pause = status.pause;
    board.endpoints = std::move(status.endpoints);
  });
  if (!has_changed) return;
  parts_.tell(status.pause.empty() ? "resumed" : "paused: " + status.pause);
  refresh_reports();
}

std::string Campaign::label(Job job) const {
  const Task& task = to_run_[job];
  return parts_.plan.samples > 1 ? fmt::format("{} (sample {})", task.op.name, task.sample) : task.op.name;
}

void Campaign::start(Job job) {
  auto attempt = std::make_unique<Attempt>(tools_, to_run_[job], events_for(job));
  change_row(job, [](OperatorRow& row) {
    if (row.running++ == 0) row.running_since_ms = base::now_ms();
  });
  parts_.tell(label(job) + ": started");
  std::jthread thread([this, job, &attempt = *attempt] { work(job, attempt); });
  running_[job] = {std::move(attempt), std::move(thread)};
  refresh_reports();
}

void Campaign::work(Job job, Attempt& attempt) {
  std::optional<Result> result;
  try {
    result = attempt.run();
    parts_.output.publish(to_run_[job].op.name);
  } catch (const base::Stopped&) {
    result.reset();  // It stays pending.
  } catch (const std::exception&) {
    parts_.loop.post([failure = std::current_exception()] { std::rethrow_exception(failure); });
  }
  parts_.loop.post([this, job, result = std::move(result)] { on_finished(job, result); });
}

DevicePool::Hooks Campaign::device_hooks() {
  return {
      .on_change =
          [this](const AllocationTable& table) {
            parts_.board.update([&](Board& board) {
              board.devices = table.devices();
              board.waiting_for_device = table.waiting();
            });
          },
      .on_health = [this](int device, const std::string& news) { tell_of_device(device, news); },
      .has_recovered = [this](int device,
                              const std::stop_token& stop) { return !parts_.crew.backend.find_ailment(device, stop); },
  };
}

void Campaign::tell_of_device(int device, const std::string& line) {
  parts_.tell(fmt::format("[NPU {}] {}", device, line));
  parts_.loop.post([this, device, line] { parts_.output.log_for_device(device, line); });
}

AttemptEvents Campaign::events_for(Job job) {
  return {
      .on_agent_started =
          [this, job] {
            parts_.loop.post([this, job] {
              scheduler_.start_clock(job, Clock::now());
              advance();
            });
          },
      .on_activity =
          [this, job](int round, const std::string& activity) {
            bool new_round = false;
            change_row(job, [&](OperatorRow& row) {
              new_round = std::exchange(row.round, round) != round;
              row.activity = activity;
            });
            if (new_round) parts_.loop.post([this] { refresh_reports(); });
          },
      .on_news =
          [this, job](int device, const std::string& text) {
            const std::string line = label(job) + ": " + text;
            device < 0 ? parts_.tell(line) : tell_of_device(device, line);
          },
      .on_spend = [this,
                   job](const agents::Spend& spend) { change_row(job, [&](OperatorRow& row) { row.spend += spend; }); },
      .on_pause =
          [this, job](const std::string& reason) {
            parts_.loop.post([this, job, reason] { running_.at(job).pause = reason; });
          },
      .on_halt = [this](const std::string& reason) { parts_.loop.post([this, reason] { halt(reason); }); },
  };
}

void Campaign::on_finished(Job job, const std::optional<Result>& result) {
  running_.erase(job);
  scheduler_.finish(job);
  const StoredOperator stored = parts_.output.store().find(to_run_[job].op.name);
  change_row(job, [&](OperatorRow& row) {
    const agents::Spend counted = row.spend;  // Another sample may be between the store and the board.
    static_cast<StoredOperator&>(row) = stored;
    row.spend = counted;
    if (--row.running == 0) row = {stored, true};
  });
  if (result) {
    const sandbox::Verdict& verdict = result->verdict;
    parts_.tell(fmt::format("{} {}: {} ({} s){}{}", verdict.passed() ? "✅" : "❌", label(job), name_of(verdict.status),
                            (result->ended_ms - result->started_ms) / 1000, verdict.message.empty() ? "" : ": ",
                            sandbox::gist(verdict)));
    for (const StoredSample& sample : stored.samples) {
      if (sample.number != result->sample || sample.result->attempt == result->attempt) continue;
      parts_.tell(fmt::format("{}: its earlier {} stands", label(job), name_of(sample.result->verdict.status)));
    }
  }
  refresh_reports();
  advance();
}

void Campaign::interrupt_all() {
  scheduler_.clear_queue();
  for (const auto& [job, running] : running_) running.attempt->interrupt();
  if (running_.empty()) parts_.loop.stop();
}

void Campaign::change_row(Job job, const std::function<void(OperatorRow&)>& change) {
  parts_.board.update([&](Board& board) { change(board.operators[row_of_job_[job]]); });
}

// Changes that come together share one rewrite.
void Campaign::refresh_reports() {
  if (std::exchange(reports_are_stale_, true)) return;
  parts_.loop.post([this] {
    reports_are_stale_ = false;
    write_reports(parts_.plan, parts_.board.snapshot());
  });
}

}  // namespace opsmith::daemon
