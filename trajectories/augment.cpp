#include "trajectories/augment.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "trajectories/redaction.hpp"

namespace opsmith::trajectories {
namespace {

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
std::string openings_of(const Run& run) {
  std::string text;
  for (const Sample& sample : run.samples) {
    for (size_t i = 0; i < sample.messages.size() && sample.messages[i].role != Role::assistant; ++i)
      text += sample.messages[i].content + '\n';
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

void move_paths(std::string& text, const Moves& moves) {
  std::string out;
  size_t copied = 0;
  for (size_t at = 0; (at = text.find('/', at)) != std::string::npos; ++at) {
    for (const auto& [from, to] : moves) {
      if (text.compare(at, from.size(), from) != 0 || !starts_a_path(text, at, from.size())) continue;
      out.append(text, copied, at - copied).append(to);
      copied = at + from.size();
      at = copied - 1;
      break;
    }
  }
  if (copied > 0) text = out.append(text, copied);
  // Claude Code names a project's folder after its path.
  for (const auto& [from, to] : moves) {
    const std::string named = "/projects/" + base::replace_all(from, "/", "-");
    if (base::contains(text, named))
      text = base::replace_all(text, named, "/projects/" + base::replace_all(to, "/", "-"));
  }
}

void swap_devices(std::string& text, const RE2& mention, int one, int other) {
  std::string out;
  size_t copied = 0;
  re2::StringPiece rest = text;
  for (re2::StringPiece list; RE2::FindAndConsume(&rest, mention, &list);) {
    std::vector<std::string> ids = base::split(std::string(list), ',');
    for (std::string& id : ids)
      id = id == std::to_string(one) ? std::to_string(other) : id == std::to_string(other) ? std::to_string(one) : id;
    out.append(text, copied, list.data() - text.data() - copied).append(base::join(ids, ","));
    copied = rest.data() - text.data();
  }
  if (copied > 0) text = out.append(text, copied);
}

void change_device(std::vector<Sample>& samples, const std::string& openings, size_t turn) {
  static const std::string kPhysical =
      R"((?i:npu)(?:[_-]id)?(?: ?= ?| )|VISIBLE_DEVICES(?:\\?["']\])? ?= ?(?:\\?["'])?|DEVICE_ID=|/dev/davinci|npu-smi [a-z -]*-i )";
  static const RE2 kOnTheHost("(?:" + kPhysical + R"()(\d+(?:,\d+)*)\b)");
  static const RE2 kInTorchToo("(?:" + kPhysical + R"(|npu:|set_device\()(\d+(?:,\d+)*)\b)");
  static const RE2 kAssigned(R"((?:(?i:npu) ?= ?|VISIBLE_DEVICES=)(\d{1,3})\b)");
  int device = 0;
  if (!RE2::PartialMatch(openings, kAssigned, &device)) return;
  // Once the visible devices are set, PyTorch numbers them from 0, whichever they are.
  bool is_renumbered = false;
  for_each_text(samples, [&](const std::string& text) { is_renumbered |= base::contains(text, "VISIBLE_DEVICES"); });
  const int other = (device + 1 + static_cast<int>(turn % (kDevicesOfAHost - 1))) % kDevicesOfAHost;
  for_each_text(
      samples, [&](std::string& text) { swap_devices(text, is_renumbered ? kOnTheHost : kInTorchToo, device, other); });
}

}  // namespace

std::vector<Sample> variant_of(const Run& run, int number) {
  const std::string& name = run.provenance.operator_name;
  const size_t seed = std::stoul(base::digest({name}).substr(0, 6), nullptr, 16);
  const std::string openings = openings_of(run);
  const Moves moves = choose_moves(roots_of_work(openings, name), seed, number);
  std::vector<Sample> samples = run.samples;
  for_each_text(samples, [&](std::string& text) { move_paths(text, moves); });
  change_device(samples, openings, seed + number);
  return samples;
}

}  // namespace opsmith::trajectories
