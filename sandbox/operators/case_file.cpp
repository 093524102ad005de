#include "sandbox/operators/case_file.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "sandbox/candidates/source_text.hpp"

namespace opsmith::sandbox {
namespace {

/// What is wrong with a file is reported when its operator is run, and not when a level is listed.
std::string content_or_nothing(const fs::path& file) try {
  return base::read_file(file, kMaxOperatorFileBytes);
} catch (const base::Error&) {
  return "";
}

std::string operator_code(const fs::path& source) {
  return source.extension() == ".py" ? content_or_nothing(source) : "";
}

std::vector<std::string> json_names_in(const std::string& code) {
  static const RE2 kComment(R"((?m)^[ \t]*#.*)", RE2::Latin1);
  static const RE2 kName(R"re(["'/]([^"'/\n{}]+\.jsonl?)["'])re", RE2::Latin1);
  std::string text = code;
  RE2::GlobalReplace(&text, kComment, "");
  std::vector<std::string> names;
  re2::StringPiece rest = text;
  for (std::string name; RE2::FindAndConsume(&rest, kName, &name);) names.push_back(name);
  return names;
}

std::string without_number(std::string name) {
  static const RE2 kNumber(R"(^\d+_)");
  RE2::Replace(&name, kNumber, "");
  return name;
}

bool loads_its_file_whole(const Operator& op) {
  static const RE2 kWhole(R"(\bjson\.load\(|\bloads\([^\n]*\.read(?:_text|_bytes)?\([^()\n]*\)\s*\))", RE2::Latin1);
  return RE2::PartialMatch(without_prose(operator_code(op.file), true), kWhole);
}

/// The length of the object or array at the start of `text`, or of its first line if it starts with neither.
size_t length_of_value(std::string_view text) {
  if (text[0] != '{' && text[0] != '[') return std::min(text.find('\n'), text.size());
  int depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (in_string) {
      if (text[i] == '\n') return i;
      in_string = text[i] != '"';
      i += text[i] == '\\' ? 1 : 0;
    } else if (text[i] == '"') {
      in_string = true;
    } else if (text[i] == '{' || text[i] == '[') {
      ++depth;
    } else if ((text[i] == '}' || text[i] == ']') && --depth == 0) {
      return i + 1;
    }
  }
  return std::min(text.find('\n'), text.size());
}

struct CaseSpan {
  size_t number = 0;
  std::string_view text;
};

/// Stops once there are too many.
std::vector<CaseSpan> split_values(std::string_view text, size_t number) {
  std::vector<CaseSpan> values;
  // A broken value is sought to the end of the text, so only the first is; the rest go by lines.
  bool is_broken = false;
  while (!text.empty() && values.size() <= kMaxCases) {
    // Files that were joined end to end have a mark at each seam.
    size_t length = text.size() - base::without_bom(text).size();
    if (length == 0 && base::contains(" \t\n,", text.substr(0, 1))) length = 1;
    if (length == 0) {
      length = is_broken ? std::min(text.find('\n'), text.size()) : length_of_value(text);
      const std::string_view value = base::trim(text.substr(0, length));
      if (!value.empty() && !value.starts_with("//") && !value.starts_with('#')) values.push_back({number, value});
      is_broken = is_broken || ((text[0] == '{' || text[0] == '[') && base::parse_python_json(value).is_null());
    }
    number += static_cast<size_t>(std::ranges::count(text.substr(0, length), '\n'));
    text.remove_prefix(length);
  }
  return values;
}

/// The items, if the whole text is an array of cases, and not one case that is a list.
std::vector<CaseSpan> items_of_array(const Operator& op, const std::vector<CaseSpan>& values) {
  if (values.size() != 1 || !values[0].text.starts_with('[') || !values[0].text.ends_with(']')) return {};
  const std::string_view inside = values[0].text.substr(1, values[0].text.size() - 2);
  std::vector<CaseSpan> items = split_values(inside, values[0].number);
  // So that a broken case is named by its own line, and what follows it is not taken for cases.
  const auto broken =
      std::ranges::find_if(items, [](const CaseSpan& item) { return base::parse_python_json(item.text).is_null(); });
  if (broken != items.end()) items.erase(broken + 1, items.end());
  const bool is_loaded_whole = loads_its_file_whole(op);
  const bool is_indented = base::contains(inside, "\n");
  const auto is_a_case = [&](const CaseSpan& item) {
    if (item.text.starts_with('[')) return is_loaded_whole;
    return item.text.starts_with('{') && (is_loaded_whole || is_indented || base::contains(item.text, "\"inputs\""));
  };
  return std::ranges::all_of(items, is_a_case) ? items : std::vector<CaseSpan>();
}

std::string on_one_line(std::string_view value) {
  static const RE2 kAtABracket(R"(([\[{])\s*\n\s*|\s*\n\s*([\]}]))", RE2::Latin1);
  static const RE2 kBreak(R"(\s*\n\s*)", RE2::Latin1);
  std::string line(value);
  if (!base::contains(line, "\n")) return line;
  RE2::GlobalReplace(&line, kAtABracket, R"(\1\2)");
  RE2::GlobalReplace(&line, kBreak, " ");
  return line;
}

}  // namespace

fs::path find_case_file(const fs::path& source) {
  const std::string own = source.stem().native() + ".json";
  const std::vector<std::string> named = json_names_in(operator_code(source));
  std::vector<std::string> choices;
  for (const std::string& name : {own, without_number(own)}) {
    if (std::ranges::count(named, name) > 0) choices.push_back(name);
  }
  const auto is_beside = [&](const std::string& name) {
    std::error_code absent;
    return fs::is_regular_file(source.parent_path() / name, absent);
  };
  // Other names may be those of settings.
  std::ranges::copy_if(named, std::back_inserter(choices), [&](const std::string& name) {
    return is_beside(name) && base::contains(content_or_nothing(source.parent_path() / name), "\"shape");
  });
  choices.insert(choices.end(), {own, without_number(own), own + 'l'});
  const auto found = std::ranges::find_if(choices, is_beside);
  return source.parent_path() / (found == choices.end() ? own : *found);
}

std::vector<CaseLine> read_case_file(const Operator& op) {
  const std::string text = base::read_text_file(op.case_file, kMaxOperatorFileBytes);
  std::vector<CaseSpan> values = split_values(text, 1);
  if (std::vector<CaseSpan> items = items_of_array(op, values); !items.empty()) values = std::move(items);
  if (values.size() > kMaxCases) throw base::Error("{} has more than {} cases", op.case_file.native(), kMaxCases);
  std::vector<CaseLine> lines;
  lines.reserve(values.size());
  for (const CaseSpan& value : values) lines.push_back({value.number, on_one_line(value.text)});
  return lines;
}

std::string case_file_text(const Operator& op, const std::vector<CaseLine>& lines) {
  std::vector<std::string> texts;
  texts.reserve(lines.size());
  for (const CaseLine& line : lines) texts.push_back(line.text);
  if (texts.empty()) return "";
  if (loads_its_file_whole(op)) {
    const std::string saved = base::read_text_file(op.case_file, kMaxOperatorFileBytes);
    if (!items_of_array(op, split_values(saved, 1)).empty()) return "[\n" + base::join(texts, ",\n") + "\n]\n";
  }
  return base::join(texts, "\n") + '\n';
}

std::vector<std::string> case_file_names(const Operator& op) {
  if (!fs::exists(op.case_file)) return {};
  std::vector<std::string> names{op.case_file.filename()};
  const std::vector<std::string> named = json_names_in(operator_code(op.file));
  const std::string own = op.file.stem().native() + ".json";
  for (const std::string& name : {own, without_number(own), std::string("model.json")}) {
    // A source that names no such file makes the name from its own.
    const bool is_wanted =
        std::ranges::count(named, name) > 0 || (name == own && named.empty() && op.file.extension() == ".py");
    if (is_wanted && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

}  // namespace opsmith::sandbox
