#include "daemon/campaign/campaign.hpp"

#include <algorithm>
#include <exception>

#include "base/time.hpp"

namespace opsmith::daemon {
namespace {

constexpr std::chrono::milliseconds kReviewPeriod(200);
/// An operator that fills the disk by itself must not do so all night.
constexpr int kMostTimesOutOfDisk = 3;
constexpr int kMostUnhealthyAtFirst = 3;

}  // namespace

Campaign::Campaign(Parts parts, std::vector<Task> to_run)
    : parts_(std::move(parts)),
      scheduler_(static_cast<size_t>(parts_.plan.jobs), parts_.plan.attempt_time_limit),
      lease_client_({.send = [this](const Message& message) { parts_.coordinator.send(message); },
                     .has_recovered =
                         [this](int device, const std::stop_token& stop) {
                           return !parts_.agent_resources.backend.check_device_health(device, stop);
                         },
                     .on_slot = [this] { loop_.post([this] { advance(); }); }}),
      disks_({parts_.agent_resources.execution.cache, parts_.plan.output, parts_.plan.work_folder()}),
      account_(parts_.plan.campaign_budget),
      tools_{parts_.plan, parts_.agent_resources, parts_.judge, parts_.output, lease_client_, account_, disks_},
      reporter_(parts_.plan, parts_.status, parts_.output,
                [this](const std::string& text) { announce("warning: " + text, base::LogLevel::warn); }) {
  Store& store = parts_.output.store();
  store.register_tasks(parts_.plan, to_run);
  parts_.agent_resources.gateway.pool().expect_answers_from(store.answering_endpoints());
  std::vector<StoredOperator> operators = store.operators();
  parts_.status.update([&](CampaignStatus& status) {
    status.output = parts_.plan.output;
    status.state = CampaignState::running;
    status.run = RunInfo::of(parts_.plan);
    status.started_ms = store.started_ms();
    for (StoredOperator& stored : operators) {
      account_.carry_over(stored.spend);
      if (stored.result && stored.result->rounds > 0) lengths_ms_.push_back(stored.result->length_ms());
      row_of_[stored.name] = status.operators.size();
      status.operators.push_back({std::move(stored)});
    }
    for (const PlannedOperator& op : parts_.plan.operators) status.operators[row_of_.at(op.key)].selected = true;
  });
  std::ranges::sort(lengths_ms_);
  for (Task& task : to_run) {
    if (store.is_dataset_due(task.op.key)) reporter_.publish(task.op.key);
    scheduler_.enqueue(tasks_.size());
    tasks_.push_back(std::move(task));
  }
  if (parts_.remote != nullptr)
    parts_.remote->remote_tasks().connect([this](const Message& message) { parts_.coordinator.send(message); });
  parts_.coordinator.listen([this](const Message& message) {
    if (lease_client_.handle(message) || (parts_.remote != nullptr && parts_.remote->remote_tasks().handle(message)))
      return;
    loop_.post([this, message] { handle(message); });
  });
}

Campaign::~Campaign() {
  parts_.coordinator.listen({});
}

int Campaign::run(const messages::Join& join) {
  loop_.on_interrupt([this](int signal) {
    announce("interrupted; ending the agents");
    interrupt_all(signal);
  });
  is_paused_ = parts_.coordinator.ask(join).is_paused;
  for (const int device : parts_.plan.devices)
    parts_.output.log_for_device(device, fmt::format("in use by opsmith (backend: {})", parts_.plan.origin.backend));
  if (scheduler_.has_queue()) preparing_ = std::jthread([this](const std::stop_token& stop) { prepare(stop); });
  reporter_.start();
  loop_.post([this] { review(); });

  std::exception_ptr failure;
  for (bool stopped = false; !stopped;) {
    try {
      loop_.run();
      stopped = true;
    } catch (const std::exception&) {
      // Work whose result cannot be kept would be paid for twice.
      if (!failure) failure = std::current_exception();
      interrupt_all(interruption_);
    }
  }
  parts_.status.update([](CampaignStatus& status) { status.ended_ms = base::now_ms(); });
  send_progress();
  if (failure) std::rethrow_exception(failure);
  reporter_.finish();
  return interruption_;
}

// Before any agent is paid for, or spends its time limit waiting.
void Campaign::prepare(const std::stop_token& stop) {
  std::string failure;
  try {
    parts_.agent_resources.backend.prepare(stop);
    if (const std::optional<Cluster>& cluster = parts_.plan.cluster) {
      announce("waiting for a first worker from Slurm");
      const auto leases = [this](const std::stop_token& gone) {
        return lease_client_.acquire("the first check", gone);
      };
      // Only a real card runs the reference.
      const auto sources =
          parts_.remote->has_real_cards() ? parts_.plan.operators.front().sources() : std::vector<fs::path>();
      parts_.remote->check_first_worker(
          {parts_.plan.judges_scratch(), parts_.agent_resources.execution.cache / "scratch"}, sources,
          std::min(cluster->most_workers, kMostUnhealthyAtFirst), leases, stop);
    }
  } catch (const std::exception& error) {
    if (!stop.stop_requested()) failure = error.what();
  }
  loop_.post([this, failure] {
    preparing_ = {};
    if (!failure.empty()) throw Unprepared(failure);
    advance();
  });
}

void Campaign::review() {
  loop_.set_alarm(std::chrono::steady_clock::now() + kReviewPeriod, [this] { review(); });
  advance();
  show_pause();
  send_progress();
}

void Campaign::advance() {
  enforce_limits();
  enforce_until();
  if (!scheduler_.has_queue()) preparing_.request_stop();
  disk_trouble_ = disks_.look();
  const bool is_held = is_paused_ || !disk_trouble_.empty() || preparing_.joinable();
  const auto wanted = [&] { return is_held ? 0 : scheduler_.startable(); };
  while (wanted() > 0 && !slots_.empty() && slots_.front()->is_granted()) {
    std::unique_ptr<LeaseClient::LeaseRequest> slot = std::move(slots_.front());
    slots_.pop_front();
    start(scheduler_.start_next(), std::move(slot));
  }
  while (slots_.size() > wanted()) slots_.pop_back();
  while (slots_.size() < wanted()) slots_.push_back(lease_client_.request_slot());
  if (running_.empty() && !scheduler_.has_queue() && !preparing_.joinable()) loop_.stop();
}

void Campaign::enforce_limits() {
  const Plan& plan = parts_.plan;
  const Scheduler::TimePoint now = std::chrono::steady_clock::now();
  for (const auto& [job, running] : running_) scheduler_.excuse(job, running.attempt->activity().lost_time(now));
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

void Campaign::enforce_until() {
  const int64_t until_ms = parts_.plan.until_ms;
  const int64_t left_ms = until_ms - base::now_ms();
  const int64_t usual_ms = lengths_ms_.empty() ? 0 : lengths_ms_[lengths_ms_.size() / 2];
  if (until_ms == 0 || left_ms > usual_ms) return;
  const std::string when = "--until " + base::local_time(until_ms, "%H:%M");
  if (left_ms > 0) {
    if (scheduler_.has_queue())
      halt(fmt::format("an attempt takes about {} s, and {} is nearer", usual_ms / 1000, when));
    return;
  }
  if (scheduler_.has_queue() || !running_.empty()) halt(when + " has come");
  for (const auto& [job, running] : running_) running.attempt->interrupt();
}

void Campaign::halt(const std::string& reason) {
  scheduler_.clear_queue();
  if (std::exchange(is_ending_, true)) return;
  parts_.status.update([&](CampaignStatus& status) { status.run.halt = reason; });
  announce("stopping: " + reason, base::LogLevel::warn);
}

void Campaign::start(Job job, std::unique_ptr<LeaseClient::LeaseRequest> slot) {
  auto attempt = std::make_unique<Attempt>(tools_, tasks_[job], events_for(job));
  change_row(tasks_[job].op.key, [](OperatorRow& row) {
    if (row.running++ == 0) row.running_since_ms = base::now_ms();
  });
  announce(job, "started");
  std::jthread thread(
      [this, job, &attempt = *attempt] { loop_.post([this, job, end = work(attempt)] { on_finished(job, end); }); });
  running_[job] = {std::move(slot), std::move(attempt), std::move(thread)};
  reporter_.refresh();
}

Campaign::JobEnd Campaign::work(Attempt& attempt) {
  JobEnd end;
  try {
    end.result = attempt.run();
  } catch (const OutOfDisk&) {
    end.ran_out_of_disk = true;
  } catch (const base::Stopped&) {
    end.result.reset();  // It stays pending.
  } catch (const std::exception&) {
    end.ran_out_of_disk = disks_.is_full();
    if (!end.ran_out_of_disk) loop_.post([failure = std::current_exception()] { std::rethrow_exception(failure); });
  }
  return end;
}

void Campaign::on_finished(Job job, const JobEnd& end) {
  // Its slot is given up last, so that the coordinator has this campaign's next request when it decides who gets it.
  Running ended = std::move(running_.extract(job).mapped());
  ended.thread.join();
  scheduler_.finish(job);
  const Task& task = tasks_[job];
  change_row(task.op.key, [](OperatorRow& row) { --row.running; });
  if (ended.is_cancelled && !end.result) parts_.output.store().cancel({task.op.key});
  reporter_.publish(task.op.key);
  const StoredOperator stored = reload_row(task.op.key);
  if (end.result) {
    const int64_t length_ms = end.result->length_ms();
    if (end.result->rounds > 0) lengths_ms_.insert(std::ranges::upper_bound(lengths_ms_, length_ms), length_ms);
    show_result(job, *end.result, stored);
  } else if (end.ran_out_of_disk && ++times_out_of_disk_[job] > kMostTimesOutOfDisk) {
    announce(job, "left pending, because the disk fills up again and again while it runs", base::LogLevel::warn);
  } else if ((ended.is_suspended || end.ran_out_of_disk) && !ended.is_cancelled && !is_ending_) {
    const auto sample = std::ranges::find(stored.samples, task.sample, &StoredSample::number);
    if (!sample->is_finished()) scheduler_.put_back(job);
  }
  advance();
}

void Campaign::interrupt_all(int signal) {
  interruption_ = signal;
  is_ending_ = true;
  scheduler_.clear_queue();
  preparing_.request_stop();
  for (const auto& [job, running] : running_) running.attempt->interrupt();
  loop_.post([this] { advance(); });
}

}  // namespace opsmith::daemon
