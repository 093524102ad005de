#include "daemon/cli/campaigns/effort_flags.hpp"

#include <re2/re2.h>

#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::daemon {
namespace {

constexpr int kMostSeconds = 10'000'000;
constexpr int kImpliedOptimizeRounds = 3;

/// Such as `2.5`, `1,000,000`, `1e6` or `500k`. A comma that could be a decimal one is refused.
std::optional<double> parse_amount(const std::string& text) {
  static const RE2 kAmount(R"((?i)\s*([1-9]\d{0,2}(?:,\d{3}){2,}|[\d_]*\.?\d+(?:e[+-]?\d+)?)\s*([km]?)\s*)");
  std::string digits, suffix;
  if (!RE2::FullMatch(text, kAmount, &digits, &suffix)) return std::nullopt;
  std::erase_if(digits, [](char letter) { return letter == ',' || letter == '_'; });
  const double value = std::strtod(digits.c_str(), nullptr) * (suffix.empty()                    ? 1
                                                               : base::lower_case(suffix) == "k" ? 1e3
                                                                                                 : 1e6);
  return value <= 1e15 ? std::optional(value) : std::nullopt;
}

double amount(const Flags& flags, const std::string& name, double otherwise, const char* example) {
  if (!flags.has(name)) return otherwise;
  std::string text = flags.text(name);
  if (name == "--target-speedup" && base::lower_case(text).ends_with('x')) text.pop_back();
  const double value = parse_amount(text).value_or(0);
  if (value <= 0)
    throw base::Error("{}: '{}' is not a number above 0, such as {}", name, base::headline(flags.text(name)), example);
  return value;
}

agents::Budget read_budget(const Flags& flags, const std::string& prefix, const agents::Budget& configured) {
  const auto count = [&](const char* name, int64_t otherwise, const char* example) {
    const double value = amount(flags, prefix + name, static_cast<double>(otherwise), example);
    if (std::abs(value - std::round(value)) > 1e-6) {
      throw base::Error("{}{}: '{}' is not a whole number", prefix, name, flags.text(prefix + name));
    }
    return static_cast<int64_t>(std::round(value));
  };
  return {count("tokens", configured.tokens, "500k or 20M"), amount(flags, prefix + "cost", configured.cost, "2.5"),
          count("turns", configured.turns, "200")};
}

agents::Price parse_price(const std::string& text) {
  std::vector<double> rates;
  for (const std::string& part : base::split(text, ',')) rates.push_back(parse_amount(part).value_or(-1));
  if (rates.size() < 2 || rates.size() > 4 || std::count(rates.begin(), rates.end(), -1) > 0) {
    throw base::Error("--price: '{}' is not INPUT,OUTPUT[,CACHE_READ[,CACHE_WRITE]]; write it like 0.6,2.2",
                      base::headline(text));
  }
  rates.resize(4, double{rates[0]});
  return {rates[0], rates[1], rates[2], rates[3]};
}

void read_prices(const Flags& flags, agents::Provider& provider, Plan& plan) {
  const auto price = flags.has("--price") ? std::optional(parse_price(flags.text("--price"))) : std::nullopt;
  for (agents::Endpoint& endpoint : provider.endpoints) {
    if (price) endpoint.price = price;
    if (!endpoint.price && (plan.attempt_budget.cost > 0 || plan.campaign_budget.cost > 0)) {
      throw base::Error("a budget in money needs the price of {}; give --price, or a price in the configuration",
                        endpoint.name);
    }
  }
}

}  // namespace

void declare_effort_flags(Flags& flags) {
  flags.value("--rounds", "N", "Verdicts that an agent gets before its attempt fails (3)");
  flags.value("--samples", "K", "Independent attempts at each operator (1)");
  flags.value("--optimize-rounds", "N", "Rounds after a pass, to make it faster (0; 3 with a target or --start-from)");
  flags.value("--target-speedup", "X", "The speed-up at which those rounds end, on a card");
  flags.value("--timeout", "SECONDS", "Time for one attempt (10800)");
  flags.value("--attempt-tokens", "N", "Tokens for one attempt, such as 20M");
  flags.value("--attempt-cost", "X", "Money for one attempt");
  flags.value("--attempt-turns", "N", "Replies of the model for one attempt");
  flags.value("--campaign-timeout", "SECONDS", "Time for this run of the campaign");
  flags.value("--campaign-tokens", "N", "Tokens for all attempts in the output folder");
  flags.value("--campaign-cost", "X", "Money for them");
  flags.value("--campaign-turns", "N", "Replies for them");
  flags.value("--price", "IN,OUT", "For a million input and output tokens");
  flags.value("--stall-timeout", "SECONDS", "End a round whose agent does nothing for this long (900; 0: never)");
  flags.value("--agent-disk-mib", "N", "End a round whose agent writes more than this (4096)");
  flags.value("--max-pause", "SECONDS", "Stop when no endpoint has worked for this long (86400)");
}

void read_effort_flags(const Flags& flags, AgentOptions& agent, Plan& plan) {
  const auto seconds = [&](const char* name, int64_t otherwise, int least) {
    return std::chrono::seconds(flags.number(name, static_cast<int>(otherwise), least, kMostSeconds));
  };
  const Config& config = agent.config;
  plan.rounds = flags.number("--rounds", plan.rounds, 1, 1000);
  plan.samples = flags.number("--samples", 1, 1, 1000);
  plan.target_speedup = amount(flags, "--target-speedup", 0, "1.2");
  const bool wants_speed = plan.target_speedup > 0 || flags.has("--start-from");
  plan.optimize_rounds = flags.number("--optimize-rounds", wants_speed ? kImpliedOptimizeRounds : 0, 0, 1000);
  plan.attempt_time_limit =
      seconds("--timeout", config.attempt.seconds > 0 ? config.attempt.seconds : plan.attempt_time_limit.count(), 1);
  plan.campaign_time_limit = seconds("--campaign-timeout", config.campaign.seconds, 1);
  plan.stall_limit = seconds("--stall-timeout", plan.stall_limit.count(), 0);
  agent.disk_bytes = flags.number("--agent-disk-mib", 4096, 1, 100'000'000) * base::kMiB;
  agent.provider.longest_pause = seconds("--max-pause", agent.provider.longest_pause.count(), 0);
  plan.attempt_budget = read_budget(flags, "--attempt-", config.attempt.budget);
  plan.campaign_budget = read_budget(flags, "--campaign-", config.campaign.budget);
  read_prices(flags, agent.provider, plan);
}

}  // namespace opsmith::daemon
