#include "daemon/config.hpp"

#include <re2/re2.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>

#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::daemon {
namespace {

using agents::header;

/// The parser recurses once for each dot of a key, and for each level of a value.
constexpr size_t kMaxLineBytes = 2048;
constexpr size_t kMaxEndpoints = 1024;
constexpr int64_t kLargestCount = 1'000'000'000'000'000;

/// One table, read by name, with errors that say where.
class Section {
 public:
  Section(const toml::node& node, const fs::path& file, const std::string& title, const std::vector<std::string>& known)
      : table_(node.as_table()), file_(file) {
    if (table_ == nullptr) fail_at(node, title + " must be a table");
    for (const auto& [key, value] : *table_) {
      if (std::find(known.begin(), known.end(), key.str()) != known.end()) continue;
      if (key == "key" || key == "api_key")
        fail_at(value, "a key does not belong in this file; use key_env or key_file");
      fail_at(value, fmt::format("{} has no setting '{}'; choose from {}", title, base::headline(key.str(), 24),
                                 base::join(known, ", ")));
    }
  }

  const toml::node* find(const char* name) const { return table_->get(name); }

  std::string text(const char* name) const {
    if (find(name) == nullptr) return "";
    if (!find(name)->is_string()) fail(name, "must be text in quotes");
    std::string value(base::trim(find(name)->as_string()->get()));
    if (base::headline(value, kMaxLineBytes) != value) fail(name, "has a control character; write \\ as \\\\");
    return value;
  }

  std::vector<std::string> texts(const char* name) const {
    if (find(name) == nullptr) return {};
    if (!find(name)->is_array()) return {text(name)};
    std::vector<std::string> values;
    for (const toml::node& item : *find(name)->as_array()) {
      if (!item.is_string()) fail(name, "must be text in quotes, or a list of such");
      values.emplace_back(base::trim(item.as_string()->get()));
    }
    if (values.empty()) fail(name, "is an empty list");
    return values;
  }

  int64_t count(const char* name, int64_t most, int64_t otherwise = 0) const {
    if (find(name) == nullptr) return otherwise;
    const double value = amount(name);
    if (value < 1 || value > static_cast<double>(most) || value != std::floor(value)) {
      fail(name, fmt::format("must be a whole number from 1 to {}", most));
    }
    return static_cast<int64_t>(value);
  }

  double amount(const char* name, double otherwise = 0) const {
    if (find(name) == nullptr) return otherwise;
    const double value = find(name)->is_number() ? find(name)->value_or(-1.0) : -1;
    if (!std::isfinite(value) || value < 0) fail(name, "must be a number that is not negative, without quotes");
    return value;
  }

  fs::path path(const std::string& text, const sandbox::Environment& environment) const {
    const std::string home = header(environment, "HOME");
    return (file_.parent_path() / (text.starts_with("~/") && !home.empty() ? home + text.substr(1) : text))
        .lexically_normal();
  }

  std::string where(const char* name) const {
    return fmt::format("{}:{}: {}", file_.native(), (find(name) != nullptr ? find(name) : table_)->source().begin.line,
                       name);
  }
  [[noreturn]] void fail(const char* name, const std::string& what) const {
    throw base::Error("{} {}", where(name), what);
  }

 private:
  [[noreturn]] void fail_at(const toml::node& node, const std::string& what) const {
    throw base::Error("{}:{}: {}", file_.native(), node.source().begin.line, what);
  }

  const toml::table* table_;
  const fs::path& file_;
};

toml::table parse(const fs::path& file) {
  const std::string text = agents::read_settings_text(file);
  int number = 0;
  for (const std::string& line : base::split(text, '\n')) {
    ++number;
    if (line.size() > kMaxLineBytes)
      throw base::Error("{}:{}: a line may have {} bytes", file.native(), number, kMaxLineBytes);
    if (base::contains(base::printable(line), "\ufffd")) {
      throw base::Error("{}:{}: this is not UTF-8 text; save the file as UTF-8", file.native(), number);
    }
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& failure) {
    throw base::Error("{}:{}: this is not TOML: {}", file.native(), failure.source().begin.line,
                      base::headline(failure.description()));
  }
}

agents::Price read_price(const toml::node& node, const fs::path& file) {
  const Section price(node, file, "price", {"input", "output", "cache_read", "cache_write"});
  for (const char* name : {"input", "output"}) {
    if (price.find(name) == nullptr) price.fail(name, "is missing from the price");
  }
  const double input = price.amount("input");
  return {input, price.amount("output"), price.amount("cache_read", input), price.amount("cache_write", input)};
}

std::string read_extra_body(const Section& section) {
  const toml::table* extra = section.find("extra_body")->as_table();
  if (extra == nullptr) section.fail("extra_body", "must be a table");
  for (const char* name : {"messages", "model", "stream"}) {
    if (extra->contains(name)) section.fail("extra_body", fmt::format("may not set {}", name));
  }
  std::ostringstream json;
  json << toml::json_formatter(*extra);
  return json.str();
}

agents::Endpoint read_endpoint(const Section& section, const fs::path& file, const sandbox::Environment& environment) {
  const std::string protocol = base::lower_case(section.text("protocol"));
  if (protocol != "openai" && protocol != "anthropic") section.fail("protocol", R"(must be "openai" or "anthropic")");
  if (section.text("url").empty()) section.fail("url", "is missing");

  agents::Endpoint endpoint{.name = section.text("name"),
                            .protocol = protocol == "openai" ? agents::Protocol::openai : agents::Protocol::anthropic,
                            .route = {.proxy = section.text("proxy")},
                            .model = section.text("model"),
                            .small_model = section.text("small_model"),
                            .concurrency = static_cast<int>(section.count("concurrency", 4096)),
                            .context_tokens = section.count("context_tokens", INT32_MAX),
                            .max_output_tokens = section.count("max_output_tokens", INT32_MAX)};
  endpoint.base_url = agents::tidy_url(section.text("url"), endpoint.protocol, section.where("url"));
  if (endpoint.name.empty()) endpoint.name = endpoint.shown_url();
  endpoint.longest_silence =
      std::chrono::seconds(section.count("silence_seconds", 86400, endpoint.longest_silence.count()));
  if (section.find("price") != nullptr) endpoint.price = read_price(*section.find("price"), file);
  if (section.find("extra_body") != nullptr) endpoint.extra_body = read_extra_body(section);
  if (const std::string ca_file = section.text("ca_file"); !ca_file.empty()) {
    endpoint.route.ca_file = section.path(ca_file, environment);
    if (::access(endpoint.route.ca_file.c_str(), R_OK) != 0)
      section.fail("ca_file", endpoint.route.ca_file + " cannot be read");
  }
  return endpoint;
}

std::vector<agents::Endpoint> one_for_each_key(const agents::Endpoint& endpoint, const Section& section,
                                               const sandbox::Environment& environment, bool is_needed,
                                               Config& config) {
  std::vector<agents::Endpoint> keyed;
  const auto add = [&](const std::string& key, const fs::path& file) {
    if (std::any_of(keyed.begin(), keyed.end(), [&](const agents::Endpoint& other) { return other.key == key; }))
      return;
    if (config.endpoints.size() + keyed.size() >= kMaxEndpoints) {
      section.fail("url", fmt::format("makes more than {} endpoints and keys", kMaxEndpoints));
    }
    keyed.push_back(endpoint);
    keyed.back().use_key(key);
    keyed.back().key_file = file;
  };
  // Neither error quotes what may be a key that was put in the wrong place.
  for (const std::string& name : section.texts("key_env")) {
    const std::string key = agents::checked_key(header(environment, name), name);
    if (!key.empty()) {
      add(key, {});
    } else if (is_needed) {
      section.fail("key_env", RE2::FullMatch(name, "[A-Z][A-Z0-9_]{0,39}")
                                  ? "names " + name + ", which is not set"
                                  : "must be the name of a variable that is set");
    }
  }
  for (const std::string& name : section.texts("key_file")) {
    const fs::path file = section.path(name, environment);
    if (::access(file.c_str(), R_OK) != 0) {
      if (!is_needed) continue;
      section.fail("key_file", fmt::format("names a file in {} that cannot be read: {}", file.parent_path().native(),
                                           base::describe_errno()));
    }
    config.private_files.push_back(file);
    for (const std::string& key : agents::read_key_file(file)) add(key, file);
  }
  for (size_t index = 0; keyed.size() > 1 && index < keyed.size(); ++index)
    keyed[index].name += fmt::format(" key {}", index + 1);
  return keyed.empty() ? std::vector{endpoint} : keyed;
}

agents::Sampling read_sampling_table(const toml::node& node, const fs::path& file) {
  const Section section(node, file, "[sampling]", agents::Sampling::names());
  agents::Sampling sampling;
  for (const std::string& name : agents::Sampling::names()) {
    if (const toml::node* value = section.find(name.c_str()))
      sampling.set(name, value->is_number() ? value->value_or(std::nan("")) : std::nan(""),
                   section.where(name.c_str()));
  }
  return sampling;
}

Config::Limits read_limits(const toml::node* node, const fs::path& file, const char* title) {
  if (node == nullptr) return {};
  const Section limits(*node, file, title, {"tokens", "cost", "turns", "seconds"});
  if (limits.amount("cost", 1) == 0) limits.fail("cost", "must be above 0; leave it out for no limit");
  return {{limits.count("tokens", kLargestCount), limits.amount("cost"), limits.count("turns", kLargestCount)},
          limits.count("seconds", 10'000'000)};
}

RewardWeights read_reward_weights(const toml::node& node, const fs::path& file) {
  const Section section(node, file, "[reward]",
                        {"cheat", "compile_error", "fault", "wrong", "nearly_right", "passed", "fastest"});
  RewardWeights weights;
  std::pair<const char*, double> below{"", 0};
  for (const auto& [name, weight] : {std::pair{"cheat", &weights.cheat},
                                     {"compile_error", &weights.compile_error},
                                     {"fault", &weights.fault},
                                     {"wrong", &weights.wrong},
                                     {"nearly_right", &weights.nearly_right},
                                     {"passed", &weights.passed},
                                     {"fastest", &weights.fastest}}) {
    *weight = section.amount(name, *weight);
    if (*weight > 1) section.fail(name, "must be at most 1");
    if (*weight < below.second)
      section.fail(name,
                   fmt::format("is {}, and must be at least {}, which is {}", *weight, below.first, below.second));
    below = {name, *weight};
  }
  return weights;
}

}  // namespace

Config Config::load(const fs::path& file, const sandbox::Environment& environment,
                    const std::function<bool(const std::string&)>& is_needed) {
  const toml::table document = parse(file);
  const Section top(document, file, "the file", {"checks", "endpoint", "sampling", "budget", "reward"});
  Config config;
  if (top.find("checks") != nullptr) {
    config.checks = top.text("checks") == "benchmark" ? sandbox::Checks::benchmark : sandbox::Checks::thorough;
    if (top.text("checks") != name_of(config.checks)) top.fail("checks", "must be thorough or benchmark");
  }
  if (top.find("sampling") != nullptr) config.sampling = read_sampling_table(*top.find("sampling"), file);
  if (top.find("budget") != nullptr) {
    const Section budgets(*top.find("budget"), file, "[budget]", {"attempt", "campaign"});
    config.attempt = read_limits(budgets.find("attempt"), file, "[budget.attempt]");
    config.campaign = read_limits(budgets.find("campaign"), file, "[budget.campaign]");
  }
  if (top.find("reward") != nullptr) config.reward = read_reward_weights(*top.find("reward"), file);
  if (top.find("endpoint") == nullptr) return config;
  if (!top.find("endpoint")->is_array()) top.fail("endpoint", "takes double brackets: [[endpoint]]");

  std::multiset<std::string> names;
  for (const toml::node& node : *top.find("endpoint")->as_array()) {
    const Section section(
        node, file, "[[endpoint]]",
        {"name", "url", "protocol", "model", "small_model", "key_env", "key_file", "concurrency", "context_tokens",
         "max_output_tokens", "silence_seconds", "price", "extra_body", "proxy", "ca_file"});
    agents::Endpoint endpoint = read_endpoint(section, file, environment);
    if (base::contains(endpoint.base_url + endpoint.route.proxy, "@")) config.private_files.push_back(file);
    names.insert(endpoint.name);
    if (const size_t count = names.count(endpoint.name); count > 1) endpoint.name += fmt::format(" ({})", count);
    const auto keyed = one_for_each_key(endpoint, section, environment, is_needed(endpoint.model), config);
    config.endpoints.insert(config.endpoints.end(), keyed.begin(), keyed.end());
  }
  return config;
}

fs::path default_config_file(const sandbox::Environment& environment) {
  if (const std::string named = header(environment, "OPSMITH_CONFIG"); !named.empty()) return fs::absolute(named);
  fs::path folder = header(environment, "XDG_CONFIG_HOME");
  if (!folder.is_absolute()) folder = fs::path(header(environment, "HOME")) / ".config";
  const fs::path file = folder / "opsmith" / "opsmith.toml";
  std::error_code unreadable;
  return file.is_absolute() && fs::exists(file, unreadable) ? file : fs::path();
}

}  // namespace opsmith::daemon
