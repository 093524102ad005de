#include "trajectories/samples/threads.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace opsmith::trajectories {
namespace {

constexpr int kNone = -1;

/// The answered requests, each under the one that it continues.
class RequestTree {
 public:
  RequestTree(const ExchangeLog& log, Turns& turns) : log_(log), turns_(turns) {
    replies_in_[0] = 0;
    for (const auto& [id, history] : log.histories)
      replies_in_[id] = replies_in_[history.previous] + (turns.at(id).role == Role::assistant ? 1 : 0);
    for (const ExchangeLog::Entry& entry : log.entries) {
      const std::string& purpose = entry.caller.purpose;
      if (purpose != "main" && purpose != "subagent" && purpose != "compaction") continue;
      if (entry.caller.after_compaction) after_compaction_.insert(entry.history);
      if (entry.reply != 0) add_to_thread(entry);
    }
  }

  std::vector<Thread> threads() {
    std::vector<Thread> threads(thread_count_);
    for (const int leaf : final_leaves()) {
      std::vector<ThreadStep> chain;
      for (int at = leaf; at != kNone; at = nodes_[at].parent) chain.push_back(nodes_[at].step);
      std::ranges::reverse(chain);
      threads[nodes_[leaf].thread].segments.push_back(std::move(chain));
    }
    for (const auto& [thread, summary] : summaries_) close_segment(threads[thread], summary);
    std::erase_if(threads, [](const Thread& thread) { return thread.segments.empty(); });
    return threads;
  }

 private:
  struct Node {
    ThreadStep step;
    int parent = kNone;
    size_t thread = 0;
  };
  /// What a caller did last.
  struct Latest {
    int node = kNone;
    std::optional<Node> summary;  ///< Until a segment has started from it.
    bool summary_is_last = false;
  };

  const ExchangeLog::Entry& entry_of(int node) const { return *nodes_[node].step.entry; }
  const Turn& reply_of(const ExchangeLog::Entry& entry) { return turns_.of_value(entry.reply); }

  void add_to_thread(const ExchangeLog::Entry& entry) {
    Latest& latest = latest_[{entry.caller.session, entry.caller.agent}];
    Node node = with_parent(entry);
    const bool follows_a_summary = std::exchange(latest.summary_is_last, entry.caller.purpose == "compaction");
    if (latest.summary_is_last) return void(latest.summary = node);

    bool starts_a_segment = follows_a_summary || after_compaction_.contains(entry.history);
    if (node.parent == kNone) {
      starts_a_segment &= latest.node != kNone;
      const int before = latest.summary && latest.summary->parent != kNone ? latest.summary->parent : latest.node;
      node.thread = starts_a_segment ? nodes_[before].thread : thread_count_++;
    } else {
      // A history may be edited and still be the same conversation, as when old tool results are cleared.
      const int64_t before = log_.histories.at(node.step.known).previous;
      const int64_t parents = entry_of(node.parent).history;
      starts_a_segment = before != parents && (starts_a_segment || replies_in_[before] < replies_in_[parents]);
      if (starts_a_segment) node = {{&entry}, kNone, node.thread};
    }
    if (starts_a_segment && latest.summary) summaries_.emplace_back(node.thread, *std::exchange(latest.summary, {}));
    latest.node = static_cast<int>(nodes_.size());
    by_history_[entry.history].push_back(latest.node);
    by_match_key_[reply_of(entry).match_key].push_back(latest.node);
    nodes_.push_back(node);
  }

  Node with_parent(const ExchangeLog::Entry& entry) {
    for (int64_t at = entry.history; at != 0; at = log_.histories.at(at).previous) {
      const Turn& turn = turns_.at(at);
      if (turn.role != Role::assistant) continue;
      const int parent = author_of(turn, log_.histories.at(at).previous, entry.caller);
      if (parent != kNone) return {{&entry, at}, parent, nodes_[parent].thread};
    }
    return {{&entry}};
  }

  /// The request that was answered with this message, which follows that history.
  int author_of(const Turn& turn, int64_t history, const Caller& caller) {
    const auto last = [&](const std::vector<int>& candidates, const auto& fits) {
      const auto found = std::find_if(candidates.rbegin(), candidates.rend(), [&](int node) {
        return entry_of(node).caller.agent == caller.agent && fits(entry_of(node));
      });
      return found == candidates.rend() ? kNone : *found;
    };
    const std::vector<int>& asked_there = by_history_[history];
    int found =
        last(asked_there, [&](const ExchangeLog::Entry& entry) { return reply_of(entry).match_key == turn.match_key; });
    if (found != kNone || is_filler(turn)) return found;
    // The client has changed the history, or else the reply.
    found = last(by_match_key_[turn.match_key],
                 [&](const ExchangeLog::Entry& entry) { return entry.caller.session == caller.session; });
    return found != kNone ? found : last(asked_there, [](const ExchangeLog::Entry&) { return true; });
  }

  /// Without the replies that were dropped for another to the same conversation.
  std::vector<int> final_leaves() const {
    const auto place_of = [&](int node) {
      const ExchangeLog::Entry& entry = entry_of(node);
      const int parent = nodes_[node].parent;
      const std::string caller = parent == kNone ? entry.caller.session + ' ' + entry.caller.agent : "";
      return std::tuple(parent, parent == kNone ? entry.history : 0, parent == kNone ? entry.system : 0, caller);
    };
    std::vector<int> last_below(nodes_.size(), kNone);
    std::map<decltype(place_of(0)), int> last_at;
    for (int node = static_cast<int>(nodes_.size()) - 1; node >= 0; --node) {
      const int last = last_below[node] = std::max(last_below[node], node);
      if (const int parent = nodes_[node].parent; parent != kNone)
        last_below[parent] = std::max(last_below[parent], last);
      int& at_place = last_at[place_of(node)];
      at_place = std::max(at_place, last);
    }
    std::vector<int> leaves;
    for (int node = 0; node < static_cast<int>(nodes_.size()); ++node) {
      if (last_below[node] == node && last_at[place_of(node)] == node) leaves.push_back(node);
    }
    return leaves;
  }

  /// The results of a segment's last calls never reached it, so it ends with its summary in their place.
  void close_segment(Thread& thread, const Node& summary) {
    const auto chain =
        std::find_if(thread.segments.rbegin(), thread.segments.rend(),
                     [&](const std::vector<ThreadStep>& steps) { return steps.back().entry < summary.step.entry; });
    if (chain == thread.segments.rend() || reply_of(*chain->back().entry).messages[0].calls.empty()) return;
    const ExchangeLog::Entry* continued = summary.parent == kNone ? nullptr : &entry_of(summary.parent);
    if (const auto kept = std::ranges::find(*chain, continued, &ThreadStep::entry); kept != chain->end()) {
      chain->erase(kept + 1, chain->end());
      chain->push_back(summary.step);
    } else {
      chain->back().has_reply = false;
      chain->push_back({summary.step.entry});
    }
  }

  const ExchangeLog& log_;
  Turns& turns_;
  std::vector<Node> nodes_;
  size_t thread_count_ = 0;
  std::unordered_map<int64_t, int> replies_in_;
  std::set<int64_t> after_compaction_;
  std::map<std::pair<std::string_view, std::string_view>, Latest> latest_;
  std::unordered_map<int64_t, std::vector<int>> by_history_;
  std::unordered_map<std::string_view, std::vector<int>> by_match_key_;
  std::vector<std::pair<size_t, Node>> summaries_;
};

}  // namespace

const Turn& Turns::of_value(int64_t value) {
  const auto [entry, is_new] = read_.try_emplace(value);
  if (is_new) entry->second = read_turn(log_.values.at(value));
  return entry->second;
}

bool is_filler(const Turn& turn) {
  return turn.role == Role::assistant && turn.match_key == "No response requested.";
}

std::vector<Thread> find_threads(const ExchangeLog& log, Turns& turns) {
  return RequestTree(log, turns).threads();
}

}  // namespace opsmith::trajectories
