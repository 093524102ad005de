#include "daemon/campaign/campaign.hpp"

#include <exception>

#include "base/time.hpp"
#include "daemon/campaign/reports.hpp"

namespace opsmith::daemon {

Campaign::Campaign(Parts parts, std::vector<sandbox::Operator> to_run)
    : parts_(std::move(parts)),
      to_run_(std::move(to_run)),
      scheduler_(static_cast<size_t>(parts_.plan.jobs), parts_.plan.attempt_time_limit),
      devices_(parts_.loop, parts_.plan.devices, device_hooks()),
      tools_{parts_.plan, parts_.crew, parts_.judge, parts_.output, devices_} {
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
    for (const sandbox::Operator& op : to_run_) row_of_job_.push_back(row_named.at(op.name));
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
  for (const Job job : scheduler_.take_overdue(Clock::now())) running_.at(job).attempt->end_time();
  for (const Job job : scheduler_.start_ready()) start(job);
  parts_.loop.set_alarm(scheduler_.next_deadline(), [this] { advance(); });
  if (running_.empty()) parts_.loop.stop();
}

void Campaign::start(Job job) {
  auto attempt = std::make_unique<Attempt>(tools_, to_run_[job], events_for(job));
  change_row(job, [](OperatorRow& row) {
    row.running = true;
    row.running_since_ms = base::now_ms();
  });
  parts_.tell(to_run_[job].name + ": started");
  std::jthread thread([this, job, &attempt = *attempt] { work(job, attempt); });
  running_[job] = {std::move(attempt), std::move(thread)};
  refresh_reports();
}

void Campaign::work(Job job, Attempt& attempt) {
  std::optional<Result> result;
  try {
    result = attempt.run();
    const StoredOperator stored = parts_.output.store().find(to_run_[job].name);
    if (!stored.result->published) parts_.output.publish(stored);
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
            const std::string line = to_run_[job].name + ": " + text;
            device < 0 ? parts_.tell(line) : tell_of_device(device, line);
          },
  };
}

void Campaign::on_finished(Job job, const std::optional<Result>& result) {
  running_.erase(job);
  scheduler_.finish(job);
  const StoredOperator stored = parts_.output.store().find(to_run_[job].name);
  change_row(job, [&](OperatorRow& row) { row = {stored, true}; });
  if (result) {
    const sandbox::Verdict& verdict = result->verdict;
    parts_.tell(fmt::format("{} {}: {} ({} s){}{}", verdict.passed() ? "✅" : "❌", to_run_[job].name,
                            name_of(verdict.status), (result->ended_ms - result->started_ms) / 1000,
                            verdict.message.empty() ? "" : ": ", sandbox::gist(verdict)));
    if (stored.result->attempt != result->attempt) {
      parts_.tell(fmt::format("{}: its earlier {} stands", stored.name, name_of(stored.result->verdict.status)));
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
