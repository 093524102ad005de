#include "daemon/api/reward_routes.hpp"

#include "agents/profiles/text_prompts.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "daemon/api/answers.hpp"
#include "daemon/api/bounded_server.hpp"
#include "daemon/rewards/reward_service.hpp"

namespace opsmith::daemon {
namespace {

constexpr const char* kJudgementsRoute = "/api/v1/judgements";
constexpr const char* kOneJudgementRoute = R"(/api/v1/judgements/([\w.-]{1,128}))";
constexpr size_t kLargestJudgementBody = 2 * base::kMiB;
constexpr int kLongestWaitSeconds = 60;
constexpr int kMostPromptsInAPage = 1000;

/// Nothing to wait until it has ended.
using Wait = std::optional<std::chrono::milliseconds>;

void send_busy(httplib::Response& response, int status, const std::string& text) {
  response.set_header("Retry-After", "5");
  send_error(response, status, text);
}

Wait wait_in_body(const Json& body) {
  const Json& seconds = base::member(body, "wait");
  if (seconds.is_null()) return std::nullopt;
  if (!seconds.is_number() || seconds < 0 || seconds > kLongestWaitSeconds)
    throw base::Error("wait must be from 0 to {} seconds; leave it out to wait for the end", kLongestWaitSeconds);
  return std::chrono::milliseconds(static_cast<int64_t>(seconds.get<double>() * 1000));
}

class RewardRoutes {
 public:
  RewardRoutes(BoundedServer& server, const RewardService& service, std::stop_token stopping)
      : server_(server), service_(service), stopping_(std::move(stopping)) {}

  void post(const httplib::Request& request, httplib::Response& response, const httplib::ContentReader& read) const {
    Wait wait;
    const std::optional<std::string> id = submit(request, response, read, wait);
    if (id) answer(*id, wait, response);
  }

  void answer(const std::string& id, Wait wait, httplib::Response& response) const {
    if (wait != std::chrono::milliseconds(0) && !service_.queue.await(id, {}, {})) {
      if (!server_.let_others_pass())
        return send_busy(response, 429, "too many connections are waiting; send this request again later");
      await(id, wait);
    }
    const OrderedJson description = service_.queue.describe(id);
    if (description.is_null()) throw NotFound("there is no judgement {}", id);
    const bool has_ended = description.contains("reward");
    if (!has_ended && stopping_.stop_requested())
      return send_busy(response, 503, "the daemon is stopping; send this request again when it is back");
    response.status = has_ended ? 200 : 202;
    response.set_content(base::dump(description), kJsonType);
  }

  Json prompts(const httplib::Request& request) const {
    const agents::TextPrompts text(sandbox::Installation::locate(),
                                   sandbox::parse_task_language(request.get_param_value("language")));
    const size_t offset = number_in(request, "offset", 0);
    const size_t limit = number_in(request, "limit", 100, kMostPromptsInAPage);
    Json page = Json::array();
    size_t index = 0;
    for (const auto& [name, op] : service_.operators) {
      if (index++ >= offset && page.size() < limit) page.push_back({{"operator", name}, {"prompt", text.task(op)}});
    }
    return {{"system", text.system()}, {"total", service_.operators.size()}, {"prompts", std::move(page)}};
  }

 private:
  /// Holds the body only until it is stored, since thousands of requests may wait afterwards.
  std::optional<std::string> submit(const httplib::Request& request, httplib::Response& response,
                                    const httplib::ContentReader& read, Wait& wait) const {
    std::string text;
    bool is_too_large = request.get_header_value<uint64_t>("Content-Length") > kLargestJudgementBody;
    const bool is_whole = !is_too_large && read([&](const char* bytes, size_t count) {
      is_too_large = text.append(bytes, count).size() > kLargestJudgementBody;
      return !is_too_large;
    });
    if (is_too_large) {
      send_error(response, 413, fmt::format("a body may have {} MiB", kLargestJudgementBody / base::kMiB));
      return std::nullopt;
    }
    if (!is_whole) throw base::Error("the body did not arrive whole");
    // One at a time, since a parsed body can take many times its size.
    static std::mutex parsing;
    const std::scoped_lock lock(parsing);
    const Json body = base::parse_json(base::without_bom(text), "the body");
    JudgementRequest asked = JudgementRequest::parse(body);
    wait = wait_in_body(body);
    const auto op = service_.operators.find(asked.op);
    if (op == service_.operators.end()) {
      throw NotFound("there is no operator {}; /api/v1/prompts lists them, from {} on", base::headline(asked.op, 80),
                     service_.operators.begin()->first);
    }
    try {
      return service_.queue.submit(std::move(asked), base::digest({service_.settings, op->second.fingerprint()}));
    } catch (const JudgementQueue::Full& full) {
      send_busy(response, 429, full.what());
    } catch (const JudgementQueue::IdInUse& conflict) {
      send_error(response, 409, conflict.what());
    } catch (const base::Error& failure) {
      send_busy(response, 503, fmt::format("the request could not be stored: {}", failure.what()));
    }
    return std::nullopt;
  }

  /// The judgement goes on if its caller has gone, who may come back for it.
  void await(const std::string& id, Wait wait) const {
    constexpr std::chrono::milliseconds kBetweenLooksAtTheCaller(5000);
    for (auto left = wait.value_or(std::chrono::milliseconds::max()); left.count() > 0;
         left -= kBetweenLooksAtTheCaller) {
      if (service_.queue.await(id, std::min(left, kBetweenLooksAtTheCaller), stopping_)) return;
      if (stopping_.stop_requested() || BoundedServer::has_caller_gone()) return;
    }
  }

  BoundedServer& server_;
  const RewardService& service_;
  std::stop_token stopping_;
};

}  // namespace

void route_rewards(BoundedServer& server, const RewardService* service, const std::stop_token& stopping) {
  using httplib::Request;
  using httplib::Response;
  server.allow_body(kJudgementsRoute, kLargestJudgementBody);
  const auto routes = [&server, service, stopping] {
    if (service == nullptr) throw NotFound("there are no rewards here; start opsmith serve with --benchmark-dir");
    return RewardRoutes(server, *service, stopping);
  };
  server.Post(kJudgementsRoute, [=](const Request& request, Response& response, const httplib::ContentReader& read) {
    answering([&](const Request&, Response&) { routes().post(request, response, read); })(request, response);
  });
  server.Get(kOneJudgementRoute, answering([=](const Request& request, Response& response) {
               const std::chrono::seconds wait(number_in(request, "wait", 0, kLongestWaitSeconds));
               routes().answer(request.matches[1], wait, response);
             }));
  server.Delete(kOneJudgementRoute, answering([=](const Request& request, Response& response) {
                  const RewardRoutes found = routes();
                  service->queue.cancel(request.matches[1]);
                  found.answer(request.matches[1], std::chrono::milliseconds(0), response);
                }));
  server.Get("/api/v1/prompts", in_json([=](const Request& request) { return routes().prompts(request); }));
}

}  // namespace opsmith::daemon
