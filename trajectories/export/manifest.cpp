#include "trajectories/export/manifest.hpp"

#include "base/error.hpp"
#include "base/json_object.hpp"
#include "base/text.hpp"
#include "trajectories/datasets/lines.hpp"

namespace opsmith::trajectories {
namespace {

constexpr std::string_view kToolsKey = R"(, "tools": )";

template <typename Visit>
void for_each_entry(const fs::path& manifest, const Visit& visit) {
  if (!fs::exists(manifest)) return;
  LineReader lines(manifest);
  while (const auto line = lines.next())
    visit(base::parse_json(*line, fmt::format("{}:{}", manifest.native(), lines.number())), *line);
}

/// A copy may have lost the hidden stamp, and other tools write files of the manifest's name too.
bool has_our_manifest(const fs::path& folder) {
  std::error_code closed;
  if (!fs::is_regular_file(folder / kManifestFile, closed)) return false;
  if (fs::exists(folder / kStampFile, closed)) return true;
  try {
    LineReader lines(folder / kManifestFile);
    const Json first = base::parse_json(lines.next().value_or(""), kManifestFile);
    return first.contains("file") && first.contains("line") && first.contains("emulator_only");
  } catch (const base::Error&) {
    return false;
  }
}

std::vector<std::string> texts_in(const Json& entry, const char* key) {
  std::vector<std::string> texts;
  for (const Json& item : base::array_member(entry, key)) {
    if (item.is_string()) texts.push_back(item);
  }
  return texts;
}

std::optional<EstimatedTime> parse_estimated_time(const Json& json) {
  const Json& time = base::member(json, "microseconds");
  const Json& floor = base::member(json, "floor_microseconds");
  return time.is_number() && floor.is_number() ? std::optional(EstimatedTime{time, floor}) : std::nullopt;
}

}  // namespace

OrderedJson to_json(const Provenance& provenance) {
  const auto total = [&](int CaseTotals::* count) {
    return provenance.totals ? OrderedJson(*provenance.totals.*count) : OrderedJson();
  };
  return {
      {"operator", provenance.operator_name},
      {"level", provenance.level < 0 ? OrderedJson() : OrderedJson(provenance.level)},
      {"benchmark", provenance.benchmark},
      {"status", provenance.status},
      {"backend", provenance.backend},
      {"emulator_only", provenance.is_emulator_only()},
      {"sandbox", provenance.sandbox},
      {"precision_rule", provenance.precision_rule},
      {"checks", provenance.checks},
      {"soc", provenance.soc},
      {"language", provenance.language},
      {"triton_interpreter", provenance.is_interpreted()},
      {"speedup", base::or_null(provenance.speedup)},
      {"estimate", provenance.estimate ? OrderedJson{{"microseconds", provenance.estimate->microseconds},
                                                     {"floor_microseconds", provenance.estimate->floor_microseconds}}
                                       : OrderedJson()},
      {"given_kernel", provenance.given_kernel},
      {"cases_passed", provenance.cases_passed},
      {"cases_failed", provenance.cases_failed},
      {"cases_skipped", total(&CaseTotals::skipped)},
      {"cases_total", total(&CaseTotals::cases)},
      {"cases_passed_by_float64", total(&CaseTotals::by_float64)},
      {"derived_cases_passed", total(&CaseTotals::derived_passed)},
      {"derived_cases_refused", total(&CaseTotals::derived_refused)},
      {"derived_cases_total", total(&CaseTotals::derived)},
      {"skips", provenance.skips},
      {"hazards", provenance.hazards},
      {"notes", provenance.notes},
      {"stale", provenance.stale},
      {"agent", provenance.agent},
      {"model", provenance.model},
      {"started_ms", provenance.started_ms}};
}

Provenance parse_provenance(const Json& entry) {
  const auto text = [&](const char* key) { return base::text_member(entry, key); };
  const auto number = [&](const char* key, int otherwise) {
    return static_cast<int>(base::integer_member(entry, key, otherwise));
  };
  const Json& speedup = base::member(entry, "speedup");
  const CaseTotals totals{.cases = number("cases_total", -1),
                          .skipped = number("cases_skipped", 0),
                          .by_float64 = number("cases_passed_by_float64", 0),
                          .derived = number("derived_cases_total", 0),
                          .derived_passed = number("derived_cases_passed", 0),
                          .derived_refused = number("derived_cases_refused", 0)};
  // An export that names no checks is from when there were only the benchmark's.
  const bool is_judged = !text("precision_rule").empty();
  return {.operator_name = text("operator"),
          .level = number("level", -1),
          .benchmark = text("benchmark"),
          .agent = text("agent"),
          .model = text("model"),
          .status = text("status").empty() ? kUnjudged : text("status"),
          .backend = text("backend"),
          .sandbox = text("sandbox"),
          .precision_rule = text("precision_rule"),
          .checks = is_judged && text("checks").empty() ? "benchmark" : text("checks"),
          .soc = text("soc"),
          .language = is_judged && text("language").empty() ? "ascendc" : text("language"),
          .speedup = speedup.is_number() ? std::optional(speedup.get<double>()) : std::nullopt,
          .estimate = parse_estimated_time(base::member(entry, "estimate")),
          .given_kernel = text("given_kernel"),
          .cases_passed = number("cases_passed", 0),
          .cases_failed = number("cases_failed", 0),
          .totals = totals.cases < 0 ? std::nullopt : std::optional(totals),
          .skips = texts_in(entry, "skips"),
          .hazards = texts_in(entry, "hazards"),
          .notes = texts_in(entry, "notes"),
          .stale = text("stale"),
          .started_ms = base::integer_member(entry, "started_ms")};
}

std::string tools_entry(const std::string& id, const std::string& tools) {
  return fmt::format(R"({{"id": "{}"{}{}}})", id, kToolsKey, tools);
}

std::set<std::string> files_in_manifest(const fs::path& folder) {
  std::set<std::string> files;
  for_each_entry(folder / kManifestFile,
                 [&](const Json& entry, std::string_view) { files.insert(base::text_member(entry, "file")); });
  return files;
}

fs::path export_above(const fs::path& file) {
  for (fs::path folder = file.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (has_our_manifest(folder)) return folder;
  }
  return {};
}

void Manifest::open_for(const fs::path& file) {
  if (std::exchange(folder_, file.parent_path()) == file.parent_path()) return;
  const fs::path root = export_above(file);
  if (std::exchange(root_, root) == root) return;
  entries_.clear();
  if (root_.empty()) return;
  for_each_entry(root_ / kManifestFile, [&](const Json& entry, std::string_view line) {
    entries_[{base::text_member(entry, "file"), base::integer_member(entry, "line")}] = line;
  });
  for_each_entry(root_ / kToolsFile, [&](const Json& entry, std::string_view line) {
    const size_t start = line.find(kToolsKey) + kToolsKey.size();
    if (base::contains(line, kToolsKey))
      tools_[base::text_member(entry, "id")] = line.substr(start, line.size() - start - 1);
  });
}

Json Manifest::find(const fs::path& file, size_t line) const {
  const std::string name = file.lexically_relative(root_);
  auto found = entries_.find({name, line});
  if (found == entries_.end() && line == 0) found = entries_.find({name, 1});
  return found == entries_.end() ? Json() : Json::parse(found->second);
}

void Manifest::restore(const Json& entry, TrainingSample& sample) const {
  if (const auto found = tools_.find(base::text_member(entry, "tools")); found != tools_.end())
    sample.tools = found->second;
  const std::string thread = base::text_member(entry, "thread");
  sample.suffix = base::replace_all(thread, "/", "_");
  sample.part = static_cast<int>(base::integer_member(entry, "part", 1));
  sample.session = base::text_member(entry, "session");
  const Json& agent = base::member(entry, "sub_agent");
  sample.is_sub_agent = agent.is_object();
  sample.agent = base::text_member(agent, "id");
  sample.parent_agent = base::text_member(agent, "parent");
  sample.agent_type = base::text_member(agent, "type");
  sample.has_stand_in_system = base::member(entry, "stand_in_system") == true;
  sample.has_stand_in_ending = base::member(entry, "stand_in_ending") == true;
  sample.started_ms = base::integer_member(entry, "first_request_ms");
  sample.ended_ms = base::integer_member(entry, "last_reply_ms");
  const auto tokens = [&](const char* key) { return base::integer_member(base::member(entry, "usage"), key); };
  sample.usage = {tokens("input_tokens"), tokens("output_tokens"), tokens("cache_read_tokens"),
                  tokens("cache_write_tokens")};
  for (const Json& index : base::array_member(entry, "copied_messages")) {
    if (index.is_number_unsigned() && index < sample.messages.size()) sample.messages[index].is_copied = true;
  }
}

}  // namespace opsmith::trajectories
