#include "daemon/api/status_server.hpp"

#include "base/text.hpp"
#include "base/time.hpp"
#include "daemon/api/answers.hpp"
#include "daemon/api/bounded_server.hpp"
#include "daemon/api/conversations.hpp"
#include "daemon/api/history.hpp"
#include "daemon/api/metrics.hpp"
#include "daemon/api/reward_routes.hpp"
#include "daemon/web/page.hpp"

namespace opsmith::daemon {
namespace {

using httplib::Request;
using httplib::Response;

constexpr int kLongestPage = 10'000;
/// The other places are left for requests.
constexpr int kMostStreams = BoundedServer::kMostServed - 8;
/// For the streams' last event.
constexpr std::chrono::seconds kLongestFarewell(2);

std::string of_a_campaign(const char* rest) {
  return std::string(R"(/api/v1/campaigns/(\d{1,9}))") + rest;
}

void send_file(Response& response, const std::string& name, const std::string& content, const char* type = kJsonType) {
  std::string plain = name;
  std::ranges::replace_if(plain, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '.'; }, '_');
  response.set_header("Content-Disposition", fmt::format("attachment; filename=\"{}\"", plain));
  response.set_content(content, type);
}

Paging paging_of(const Request& request) {
  return {number_in(request, "offset", 0), number_in(request, "limit", 100, kLongestPage)};
}

Json operators_page(const Overview& overview, const std::string& status, Paging paging) {
  Json rows = Json::array();
  size_t total = 0;
  for (const Json& row : overview.rows) {
    if (!status.empty() && row.at("status") != status) continue;
    if (total++ >= paging.offset && rows.size() < paging.limit) rows.push_back(row);
  }
  return {{"operators", std::move(rows)}, {"total", total}};
}

Json campaigns_page(const Catalog::Snapshot& snapshot, Paging paging, size_t operators) {
  Json campaigns = Json::array();
  for (size_t index = paging.offset; index < paging.end(snapshot.entries.size()); ++index) {
    const Catalog::Entry& entry = snapshot.entries[index];
    campaigns.push_back(entry.campaign);
    campaigns.back()["operators"] = operators_page(*entry.overview, "", {0, operators}).at("operators");
  }
  return {{"campaigns", std::move(campaigns)}, {"total", snapshot.entries.size()}, {"is_daemon", snapshot.is_daemon}};
}

bool is_summary_route(const Request& request) {
  static const std::regex kSummaries(
      R"(/|/metrics|/api/v1/(openapi\.json|devices|events|campaigns(/\d{1,9}(/operators)?)?))");
  return request.method != "POST" && std::regex_match(request.path, kSummaries);
}

}  // namespace

StatusServer::StatusServer(Catalog::Sources sources, HttpAccess access, const RewardService* rewards)
    : catalog_(std::move(sources)),
      access_(std::move(access)),
      rewards_(rewards),
      server_(std::make_unique<BoundedServer>()) {
  guard();
  route_summaries();
  route_histories();
  route_events();
  route_rewards(*server_, rewards_, stopping_.get_token());
  const int port = server_->take_port(access_.address, access_.port);
  if (port < 0) {
    throw base::Error(
        "--http: cannot listen on port {} of {}: it is in use, or not yours to use; choose another, or 0 for any",
        access_.port, base::headline(access_.address));
  }
  access_.port = static_cast<uint16_t>(port);
  listening_ = std::thread([this] { server_->listen_after_bind(); });
  // A stop that came before the start would be lost.
  while (!server_->is_running()) std::this_thread::yield();
}

StatusServer::~StatusServer() {
  stopping_.request_stop();
  const auto until = std::chrono::steady_clock::now() + kLongestFarewell;
  while (streams_ > 0 && std::chrono::steady_clock::now() < until)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  server_->stop();
  listening_.join();
}

void StatusServer::guard() {
  server_->set_default_headers({{"Cache-Control", "no-store"},
                                {"X-Content-Type-Options", "nosniff"},
                                {"Referrer-Policy", "no-referrer"},
                                {"Cross-Origin-Resource-Policy", "same-origin"},
                                {"Content-Security-Policy", "frame-ancestors 'none'"}});
  server_->set_pre_routing_handler([this](const Request& request, Response& response) {
    using Outcome = httplib::Server::HandlerResponse;
    constexpr std::string_view kBearer = "Bearer ";
    const std::string authorization = request.get_header_value("Authorization");
    const auto refusal =
        access_.refuse({.host = request.get_header_value("Host"),
                        .origin = request.get_header_value("Origin"),
                        .token = authorization.starts_with(kBearer) ? authorization.substr(kBearer.size())
                                                                    : request.get_param_value("token"),
                        .is_for_summary = is_summary_route(request)});
    if (!refusal || (refusal->status == 401 && request.path == "/healthz")) return Outcome::Unhandled;
    send_error(response, refusal->status, refusal->reason);
    return Outcome::Handled;
  });
}

void StatusServer::route_summaries() {
  const auto text = [this](const char* path, const char* type, const std::function<std::string()>& make) {
    server_->Get(path, answering([=](const Request&, Response& response) { response.set_content(make(), type); }));
  };
  text("/", "text/html; charset=utf-8", live_page);
  text("/healthz", "text/plain", [] { return "ok\n"; });
  text("/metrics", "text/plain; version=0.0.4; charset=utf-8",
       [this] { return metrics_text(*catalog_.snapshot(), rewards_); });
  text(R"(/api/v1/openapi\.json)", kJsonType, [] { return std::string(openapi_document()); });

  server_->Get("/api/v1/campaigns", in_json([this](const Request& request) {
                 return campaigns_page(*catalog_.snapshot(), paging_of(request),
                                       number_in(request, "operators", 100, 100));
               }));
  server_->Get(of_a_campaign(""),
               in_json([this](const Request& request) { return catalog_.find(request.matches[1]).campaign; }));
  server_->Get(of_a_campaign("/operators"), in_json([this](const Request& request) {
                 return operators_page(*catalog_.find(request.matches[1]).overview, request.get_param_value("status"),
                                       paging_of(request));
               }));
  server_->Get("/api/v1/devices", in_json([this](const Request& request) {
                 const auto snapshot = catalog_.snapshot();
                 Json cards{{"devices", snapshot->devices}, {"waiting", snapshot->waiting}};
                 if (request.has_param("leases")) cards["leases"] = catalog_.leases();
                 cards["now_ms"] = base::now_ms();
                 return cards;
               }));
}

void StatusServer::route_histories() {
  const auto entry = [this](const Request& request) { return catalog_.find(request.matches[1]); };
  server_->Get(of_a_campaign("/operator"), in_json([=](const Request& request) {
                 return operator_history(entry(request), request.get_param_value("name"));
               }));
  server_->Get(of_a_campaign("/solution"), answering([=](const Request& request, Response& response) {
                 const std::string name = request.get_param_value("name");
                 send_file(response, name + ".solution.json", best_solution(entry(request), name));
               }));
  server_->Get(of_a_campaign("/folder"), answering([=](const Request& request, Response& response) {
                 const std::string name = request.get_param_value("name");
                 send_file(response, name + ".tar", best_folder(entry(request), name), "application/x-tar");
               }));
  server_->Get(of_a_campaign(R"(/attempts/(\d{1,9})/tries)"), in_json([=](const Request& request) {
                 return attempt_tries(entry(request), std::stoi(request.matches[2]));
               }));
  server_->Get(of_a_campaign(R"(/attempts/(\d{1,9})/sources)"), in_json([=](const Request& request) {
                 return round_sources(entry(request), std::stoi(request.matches[2]),
                                      static_cast<int>(number_in(request, "round", 1)));
               }));
  server_->Get(
      of_a_campaign(R"(/attempts/(\d{1,9})/trajectory)"), answering([=](const Request& request, Response& response) {
        const int attempt = std::stoi(request.matches[2]);
        const size_t thread = number_in(request, "thread", 0);
        const bool whole = number_in(request, "whole", 0) != 0;
        if (request.has_param("download"))
          return send_file(response, fmt::format("attempt{}_thread{}.json", attempt, thread),
                           trajectory_file(entry(request), attempt, thread, whole));
        response.set_content(base::dump(trajectory_page(entry(request), attempt, thread, whole, paging_of(request))),
                             kJsonType);
      }));
  server_->Post(of_a_campaign("/(cancel|pause|resume|retry)"), in_json([=, this](const Request& request) {
                  const std::string operators = request.get_param_value("operators");
                  if (request.has_param("operators") && operators.empty())
                    throw base::Error("operators is empty; leave it out to mean all");
                  const messages::Action action = messages::parse_action(request.matches[2]);
                  return Json{{"text", catalog_.send_command(entry(request), action, operators)}};
                }));
}

void StatusServer::route_events() {
  server_->Get("/api/v1/events", [this](const Request&, Response& response) {
    const std::shared_ptr<void> counted(nullptr, [this](void* /*nothing*/) { --streams_; });
    if (++streams_ > kMostStreams)
      return send_error(response, 503, "there are too many viewers; ask for the campaigns instead");
    response.set_chunked_content_provider("text/event-stream", [this, counted](size_t /*offset*/,
                                                                               httplib::DataSink& sink) {
      try {
        for (std::string sent; sink.is_writable();) {
          const std::string event =
              "data: " + base::dump(campaigns_page(*catalog_.snapshot(), {0, kLongestPage}, 0)) + "\n\n";
          if (std::exchange(sent, event) != event && !sink.write(event.data(), event.size())) break;
          if (!base::sleep_for(std::chrono::seconds(1), stopping_.get_token())) break;
        }
        // A run's server ends with it, and the page could not ask for the result.
        if (const auto last = stopping_.stop_requested() ? catalog_.final_snapshot() : nullptr) {
          const std::string event = "event: end\ndata: " + base::dump(campaigns_page(*last, {0, 1}, INT_MAX)) + "\n\n";
          sink.write(event.data(), event.size());
          sink.done();  // A busy browser may drop the last event of a stream that is broken off.
          return true;
        }
      } catch (const std::exception&) {
        return false;  // The coordinator has gone.
      }
      return false;  // A stream has no proper end: the viewer or the server has gone.
    });
  });
}

}  // namespace opsmith::daemon
