#include "sandbox/operators/benchmark.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sandbox/operators/format.hpp"

namespace opsmith::sandbox {
namespace {

/// Without hidden ones. None if it is no folder, or is closed.
std::set<fs::path> visible_entries(const fs::path& folder) {
  std::set<fs::path> entries;
  std::error_code closed;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, closed)) {
    if (!entry.path().filename().native().starts_with('.')) entries.insert(entry.path());
  }
  return entries;
}

void sort_and_number(std::vector<Operator>& operators) {
  std::ranges::sort(operators, {}, [](const Operator& op) {
    const bool has_id = id_in(op.name).has_value();
    return std::tuple(!has_id, op.id, has_id ? "" : base::lower_case(op.name), op.name);
  });
  for (size_t i = 0; i < operators.size(); ++i) {
    if (!id_in(operators[i].name)) operators[i].id = i == 0 ? 1 : operators[i - 1].id + 1;
  }
}

using LevelsByName = std::map<std::string, ListedLevel>;

/// A level is either a folder of `root` that bears its name, or some of the entries of `root` itself.
void add_entry(const fs::path& root, const fs::path& entry, LevelsByName& levels) {
  const fs::path folder = entry.parent_path();
  for (const OperatorFormat* format : operator_formats()) {
    const std::optional<Level> level = format->level_of(entry);
    if (!level || (level->name == folder.filename()) == (folder == root)) continue;
    const auto listed = [&]() -> ListedLevel& {
      return levels.try_emplace(level->name, ListedLevel{*level, folder}).first->second;
    };
    try {
      if (std::optional<Operator> op = format->list(entry)) return listed().operators.push_back(std::move(*op));
    } catch (const std::exception& failure) {
      return listed().unusable.push_back(fmt::format("{} is left out: {}", entry.native(), failure.what()));
    }
  }
}

std::vector<ListedLevel> levels_directly_in(const fs::path& root) {
  LevelsByName by_name;
  for (const fs::path& entry : visible_entries(root)) {
    std::error_code closed;
    if (const std::optional<Level> level = level_named(entry.filename()); level && fs::is_directory(entry, closed))
      by_name.try_emplace(level->name, ListedLevel{*level, entry});
    add_entry(root, entry, by_name);
    for (const fs::path& inner : visible_entries(entry)) add_entry(root, inner, by_name);
  }
  std::vector<ListedLevel> levels;
  for (auto& [name, level] : by_name) {
    sort_and_number(level.operators);
    levels.push_back(std::move(level));
  }
  std::ranges::stable_sort(levels, {}, &Level::number);
  return levels;
}

/// The benchmarks a little further down, for a message.
std::vector<std::string> benchmarks_under(const fs::path& folder) {
  std::vector<std::string> found;
  const auto add = [&](const fs::path& place) {
    if (std::error_code closed; fs::is_directory(place / "level1", closed)) found.push_back(place);
  };
  for (const fs::path& entry : visible_entries(folder)) {
    add(entry);
    for (const fs::path& inner : visible_entries(entry)) add(inner);
  }
  return found;
}

}  // namespace

std::vector<ListedLevel> list_benchmark(const fs::path& folder, const std::string& flag) {
  const fs::path root = folder.has_filename() ? folder : folder.parent_path();
  std::vector<fs::path> places{root};
  for (const OperatorFormat* format : operator_formats()) {
    for (const fs::path& place : format->places_in_a_checkout()) places.push_back(root / place);
  }
  for (const fs::path& place : places) {
    if (std::vector<ListedLevel> levels = levels_directly_in(place); !levels.empty()) return levels;
  }
  std::error_code failure;
  if (const fs::directory_iterator opened(root, failure); failure)
    throw base::Error("{} {}: {}; give the folder that holds level1/", flag, root.native(), failure.message());
  const std::vector<Operator> own = list_operators(root);
  if (is_level_folder(root) || (!own.empty() && level_of(own[0])))
    throw base::Error("{} {} is a level itself; give the folder above it", flag, root.native());
  const std::vector<std::string> below = benchmarks_under(root);
  throw base::Error("{} {}: no level is in it; give a benchmark's checkout, or the folder that holds level1/{}", flag,
                    root.native(), below.empty() ? "" : ", such as " + base::headline(base::join(below, " or "), 800));
}

std::vector<NamedOperator> name_operators(const std::vector<ListedLevel>& levels) {
  std::vector<NamedOperator> named;
  for (const ListedLevel& level : levels) {
    for (const Operator& op : level.operators) named.push_back({level.name + '/' + op.name, level.number, op});
  }
  return named;
}

std::vector<Operator> list_operators(const fs::path& folder) {
  std::vector<Operator> operators;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    for (const OperatorFormat* format : operator_formats()) {
      try {
        std::optional<Operator> op = format->list(entry);
        if (!op) continue;
        operators.push_back(std::move(*op));
      } catch (const base::Error&) {  // NOLINT(bugprone-empty-catch): only a benchmark's listing names these.
      }
      break;
    }
  }
  sort_and_number(operators);
  return operators;
}

std::optional<Level> level_of(const Operator& op) {
  return op.format().level_of(op.entry());
}

}  // namespace opsmith::sandbox
