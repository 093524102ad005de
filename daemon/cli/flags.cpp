#include "daemon/cli/flags.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/campaign/id_list.hpp"

namespace opsmith::daemon {
namespace {

Json help_as_json(const CLI::App& app) {
  Json listed = Json::array();
  for (const CLI::Option* option : app.get_options()) {
    if (option->nonpositional() && option->get_group().empty()) continue;
    Json names = Json::array();
    for (const std::string& name : option->get_snames()) names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
    // A repeatable positional argument is unlisted, and CLI11 then withholds its name.
    if (names.empty())
      names.push_back(option->get_group().empty() ? option->get_type_name() + "..." : option->get_name());
    listed.push_back({{"names", names},
                      {"value", option->get_expected_min() > 0 ? option->get_type_name() : ""},
                      {"help", option->get_description()}});
  }
  return {{"summary", app.get_description()}, {"flags", listed}};
}

}  // namespace

Flags::Flags(const std::string& command, const std::string& summary)
    : app_(std::make_unique<CLI::App>(summary, "opsmith " + command)) {
  app_->allow_extras();
  app_->get_formatter()->column_width(32);
}

Flags::~Flags() = default;

void Flags::value(const std::string& name, const std::string& placeholder, const std::string& help) {
  CLI::Option* option = app_->add_option(name)->description(help)->type_name(placeholder);
  if (name.starts_with('-')) option->take_last();
  if (help.empty()) option->group("");
}

void Flags::repeatable(const std::string& name, const std::string& placeholder, const std::string& help) {
  CLI::Option* option = app_->add_option(name)->description(help)->type_name(placeholder)->take_all();
  if (!name.starts_with('-')) option->expected(1, -1)->allow_extra_args()->group("");
}

void Flags::toggle(const std::string& name, const std::string& help) {
  CLI::Option* option = app_->add_flag(name)->description(help)->disable_flag_override();
  if (help.empty()) option->group("");
}

bool Flags::parse(Arguments arguments) {
  const auto takes_value = [&](const std::string& word) {
    const CLI::Option* option = word.starts_with('-') ? app_->get_option_no_throw(word) : nullptr;
    return option != nullptr && option->get_expected_min() > 0;
  };
  words_.assign(arguments.begin(), arguments.end());
  const std::vector<std::string>& words = words_;
  if (words == std::vector<std::string>{"--help-json"}) {
    fmt::print("{}\n", help_as_json(*app_).dump());
    return false;
  }
  // CLI11 would take the next flag for the missing value.
  for (size_t i = 0; i < words.size(); ++i) {
    const bool ends_in_equals = words[i].ends_with('=');
    const std::string name = words[i].substr(0, words[i].size() - (ends_in_equals ? 1 : 0));
    if (takes_value(name) && (ends_in_equals || i + 1 == words.size() || words[i + 1].starts_with("--"))) {
      throw base::Error("{0} has no value; write {0} {1}", name, app_->get_option(name)->get_type_name());
    }
  }
  try {
    app_->parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    std::fputs(app_->help().c_str(), stdout);
    return false;
  } catch (const CLI::ParseError& failure) {
    throw base::Error("{}; see {} --help", failure.what(), app_->get_name());
  }
  if (keeps_unknown_) return true;
  for (const std::string& extra : app_->remaining()) {
    if (extra.starts_with('-')) {
      throw base::Error("{} is not a flag of {}; see --help", extra.substr(0, extra.find('=')), app_->get_name());
    }
    refuse_extra(extra);
  }
  return true;
}

void Flags::refuse_extra(const std::string& extra) const {
  const auto after = std::find(words_.rbegin(), words_.rend(), extra);
  const auto flag = std::find_if(after, words_.rend(), [](const std::string& word) { return word.starts_with("--"); });
  throw base::Error("'{}' is one word too many{}; put a value that has spaces in quotes", extra,
                    flag != words_.rend() ? " after " + *flag : "");
}

bool Flags::has(const std::string& name) const {
  return app_->count(name) > 0;
}

std::string Flags::text(const std::string& name, const std::string& otherwise) const {
  return has(name) ? texts(name).back() : otherwise;
}

std::vector<std::string> Flags::texts(const std::string& name) const {
  return app_->get_option(name)->results();
}

std::string Flags::required(const std::string& name) const {
  if (!text(name).empty()) return text(name);
  throw base::Error("{} is required; give {} {}", name, name.starts_with('-') ? name : "it as",
                    app_->get_option(name)->get_type_name());
}

int Flags::number(const std::string& name, int otherwise, int least, int most) const {
  return has(name) ? parse_number(text(name), name, least, most) : otherwise;
}

std::string Flags::choice(const std::string& name, const std::vector<std::string>& choices) const {
  std::string chosen = base::lower_case(text(name, choices.front()));
  if (std::find(choices.begin(), choices.end(), chosen) != choices.end()) return chosen;
  throw base::Error("{}: '{}' is not available; choose from {}", name, text(name), base::join(choices, ", "));
}

std::vector<std::string> Flags::unknown() const {
  return app_->remaining();
}

fs::path typed_path(const std::string& text, const std::string& flag) {
  if (text.empty()) throw base::Error("{} is empty; give a path", flag);
  const std::string home = base::environment_variable("HOME");
  std::error_code failure;
  const fs::path path = fs::weakly_canonical(
      fs::absolute(text.starts_with("~/") && !home.empty() ? home + text.substr(1) : text), failure);
  if (failure) throw base::Error("{} {}: {}; give a path that you can reach", flag, text, failure.message());
  return path.has_filename() ? path : path.parent_path();
}

}  // namespace opsmith::daemon
