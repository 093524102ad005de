#include "trajectories/samples/augment.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "base/text_rewriter.hpp"

namespace opsmith::trajectories {
namespace {

using base::TextRewriter;

constexpr int kDevicesOfAHost = 8;
constexpr std::array kPlaces{"/proj", "/data", "/workspace", "/mnt", "/srv", "/scratch", "/work"};
constexpr std::array kOwners{"dev", "ascend", "ops", "kernels", "npu", "build", "bench", "lab", "team", "ci", "eng"};

using Moves = std::map<std::string, std::string>;

template <typename Samples, typename Visit>
void for_each_text(Samples& samples, const Visit& visit) {
  for (auto& sample : samples) {
    for (auto& message : sample.messages) {
      visit(message.content);
      for (auto& call : message.calls) visit(call.arguments);
    }
  }
}

/// The system prompts and first prompts, which say where the work is.
std::string openings_of(const AgentRun& run) {
  std::string text;
  for (const TrainingSample& sample : run.samples) {
    for (size_t i = 0; i < sample.messages.size() && sample.messages[i].role != Role::assistant; ++i)
      text += TextRewriter(sample.messages[i].content).text() + '\n';
  }
  return text;
}

/// Only the first two names of a path move, so that relative paths and listings stay true.
std::set<std::string> roots_of_work(const std::string& openings, const std::string& operator_name) {
  static const RE2 kPath(
      R"((?:((?i:working directory|workspace is)):? `?|[\s`"'=(:]|[^\x00-\x7f])(/[\w.+-]+)((?:/[\pL\pN_.+-]+)+))");
  static const RE2 kFixedPlace("/(usr|bin|etc|dev|proc|sys|lib|path)");
  static const RE2 kLevel(R"(/level_?\d+)");
  std::set<std::string> roots;
  re2::StringPiece rest = openings;
  for (std::string label, first, others; RE2::FindAndConsume(&rest, kPath, &label, &first, &others);) {
    if ((label.empty() && !base::contains(others, operator_name)) || RE2::FullMatch(first, kFixedPlace)) continue;
    const std::string second = others.substr(0, others.find('/', 1));
    const bool is_named =
        base::contains(second, operator_name) || RE2::FullMatch(second, kLevel) || second.starts_with("/.");
    if (!is_named || first != "/tmp") roots.insert(is_named ? first : first + second);
  }
  std::erase_if(roots, [&](const std::string& root) {
    const size_t slash = root.find('/', 1);
    return slash != std::string::npos && roots.contains(root.substr(0, slash));
  });
  return roots;
}

Moves choose_moves(const std::set<std::string>& roots, size_t seed, int number) {
  Moves moves;
  for (const std::string& root : roots) {
    // The lists' lengths share no factor, so the first 77 variants differ in their names alone.
    const size_t turn = seed + number;
    const size_t lap = number / (kPlaces.size() * kOwners.size());
    const std::string ending =
        (lap > 0 ? std::to_string(lap) : "") + (moves.empty() ? "" : fmt::format("_{}", moves.size()));
    moves[root] = fmt::format("{}/{}{}", kPlaces.at(turn % kPlaces.size()), kOwners.at(turn % kOwners.size()), ending);
  }
  return moves;
}

void move_paths(std::string& whole, const Moves& moves) {
  constexpr std::string_view kProjects = "/projects/";
  TextRewriter rewriter(std::move(whole));
  const std::string& text = rewriter.text();
  for (size_t at = 0; (at = text.find('/', at)) != std::string::npos; ++at) {
    for (const auto& [from, to] : moves) {
      if (text.compare(at, from.size(), from) != 0 || !rewriter.starts_a_path(at, from.size())) continue;
      rewriter.replace(at, from.size(), to);
      at += from.size() - 1;
      break;
    }
  }
  rewriter.apply();
  // Claude Code names a project's folder after its path.
  for (const auto& [from, to] : moves) {
    const std::string named = std::string(kProjects) + base::replace_all(from, "/", "-");
    for (size_t at = 0; (at = text.find(named, at)) != std::string::npos; at += named.size())
      rewriter.replace(at + kProjects.size(), from.size(), base::replace_all(to, "/", "-"));
    rewriter.apply();
  }
  whole = std::move(rewriter).finish();
}

/// Finds the next ids that `mention` introduces, passing over what is a measurement, a count or a range.
bool find_ids(re2::StringPiece& rest, const RE2& mention, re2::StringPiece& ids) {
  static const RE2 kQuantity(
      R"([.,/-]\d|:\d\d:| ?(?:%|(?i:[mun]?s|secs?|seconds?|[kmgt]i?b|[mg]hz|[gt]flops|cycles|cores|cards|devices)\b|[µμ]s|[毫微纳]?秒|[倍个张]))");
  while (RE2::FindAndConsume(&rest, mention, &ids)) {
    if (!kQuantity.Match(rest, 0, rest.size(), RE2::ANCHOR_START, nullptr, 0)) return true;
  }
  return false;
}

void swap_devices(std::string& whole, const RE2& mention, int one, int other) {
  TextRewriter rewriter(std::move(whole));
  re2::StringPiece rest = rewriter.text();
  for (re2::StringPiece list; find_ids(rest, mention, list);) {
    std::vector<std::string> ids = base::split(std::string(list), ',');
    for (std::string& id : ids)
      id = id == std::to_string(one) ? std::to_string(other) : id == std::to_string(other) ? std::to_string(one) : id;
    rewriter.replace(list.data() - rewriter.text().data(), list.size(), base::join(ids, ","));
  }
  rewriter.apply();
  whole = std::move(rewriter).finish();
}

void change_device(std::vector<TrainingSample>& samples, const std::string& openings, size_t turn) {
  // Markdown, JSON or a table may dress the label and the number. `npu:0`, with nothing between, is PyTorch's.
  static const std::string kDress = R"((?:[*`"' ]|\\"))";
  static const std::string kLabelled =
      R"((?i:npu)[ _-]?(?:(?i:ids?|index|list|card|device(?:[ _]id)?)|设备(?:号|编号| ?ID)?|卡号?|编号))" + kDress +
      "*[:=：|#]?" + kDress + "*|(?i:npu)(?:" + kDress + "+[:=：|#]|[:=]" + kDress + "|：| ?[*`])" + kDress + "*|NPU:";
  static const std::string kPhysical =
      kLabelled +
      R"(|(?i:npu)(?: ?= ?| )|NPU|VISIBLE_DEVICES(?:\\?["']\])? ?= ?(?:\\?["'])?|DEVICE_ID=|/dev/davinci|npu-smi [a-z -]*-i )";
  static const std::string kIds = R"()(\d{1,2}(?:,\d{1,2})*)\b)";
  static const RE2 kOnTheHost("(?:" + kPhysical + kIds);
  static const RE2 kInTorchToo("(?:" + kPhysical + R"(|npu:|set_device\()" + kIds);
  static const RE2 kAssigned("(?:(?i:npu) ?= ?|VISIBLE_DEVICES=" + kIds);
  static const RE2 kNamed("(?:" + kLabelled + kIds);
  re2::StringPiece ids;
  const auto opens_with = [&](const RE2& mention) {
    re2::StringPiece rest = openings;
    return find_ids(rest, mention, ids);
  };
  if (!opens_with(kAssigned) && !opens_with(kNamed)) return;
  const int device = std::stoi(std::string(ids));
  // Once the visible devices are set, PyTorch numbers them from 0, whichever they are.
  bool is_renumbered = false;
  for_each_text(samples, [&](const std::string& text) { is_renumbered |= base::contains(text, "VISIBLE_DEVICES"); });
  const int other = (device + 1 + static_cast<int>(turn % (kDevicesOfAHost - 1))) % kDevicesOfAHost;
  for_each_text(
      samples, [&](std::string& text) { swap_devices(text, is_renumbered ? kOnTheHost : kInTorchToo, device, other); });
}

}  // namespace

std::vector<TrainingSample> variant_of(const AgentRun& run, int number) {
  const std::string& name = run.provenance.operator_name;
  const size_t seed = std::stoul(base::digest({name}).substr(0, 6), nullptr, 16);
  const std::string openings = openings_of(run);
  const Moves moves = choose_moves(roots_of_work(openings, name), seed, number);
  std::vector<TrainingSample> samples = run.samples;
  for_each_text(samples, [&](std::string& text) { move_paths(text, moves); });
  change_device(samples, openings, seed + number);
  return samples;
}

}  // namespace opsmith::trajectories
