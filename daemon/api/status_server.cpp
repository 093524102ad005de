#include "daemon/api/status_server.hpp"

#include <httplib.h>

#include "base/text.hpp"
#include "daemon/campaign/reports.hpp"
#include "daemon/web/status_page.hpp"

namespace opsmith::daemon {
namespace {

constexpr const char* kLoopback = "127.0.0.1";
constexpr const char* kJson = "application/json";

// Another site can point a name of its own at 127.0.0.1. Any port will do, for the sake of ssh tunnels.
bool names_this_machine(const std::string& host) {
  const std::string name = base::lower_case(host.substr(0, host.find(':', host.rfind(']') + 1)));
  return name == kLoopback || name == "localhost" || name == "[::1]";
}

Json devices_json(const Json& status) {
  return {{"devices", status.at("devices")}, {"waiting", status.at("waiting")}};
}

OrderedJson campaigns_json(const Plan& plan, const Board& board) {
  OrderedJson campaign{{"output", plan.output.native()}, {"benchmark", plan.benchmark.native()}};
  campaign.update(results_json(plan, board));
  return {{"campaigns", OrderedJson::array({std::move(campaign)})}};
}

void restrict(httplib::Server& server) {
  // The defaults are a thread for each core, and SO_REUSEPORT, under which a port in use would be shared.
  server.new_task_queue = [] { return new httplib::ThreadPool(8); };
  server.set_socket_options([](int socket) {
    const int on = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
  });
  server.set_keep_alive_max_count(1);  // No idle viewer holds a thread, and a refused body is never read.
  server.set_keep_alive_timeout(1);
  server.set_default_headers({{"Cache-Control", "no-store"},
                              {"X-Content-Type-Options", "nosniff"},
                              {"Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'"}});
  server.set_pre_routing_handler([](const httplib::Request& request, httplib::Response& response) {
    const bool reads = request.method == "GET" || request.method == "HEAD";
    if (reads && names_this_machine(request.get_header_value("Host")))
      return httplib::Server::HandlerResponse::Unhandled;
    response.status = reads ? 403 : 405;
    return httplib::Server::HandlerResponse::Handled;
  });
}

}  // namespace

StatusServer::StatusServer(const Plan& plan, const SharedBoard& board, const std::function<Json()>& hub_status,
                           uint16_t port)
    : server_(std::make_unique<httplib::Server>()) {
  const auto route = [&](const char* path, const char* type, const std::function<std::string(const Board&)>& render) {
    server_->Get(path, [&board, type, render](const httplib::Request&, httplib::Response& response) {
      response.set_content(render(board.snapshot()), type);
    });
  };
  restrict(*server_);
  route("/", "text/html; charset=utf-8",
        [&plan, hub_status](const Board& now) { return render_status_page(plan, now, hub_status()); });
  route("/api/v1/campaigns", kJson, [&plan](const Board& now) { return base::dump(campaigns_json(plan, now)); });
  route("/api/v1/devices", kJson, [hub_status](const Board&) { return base::dump(devices_json(hub_status())); });
  route("/healthz", "text/plain", [](const Board&) { return "ok\n"; });

  port_ = port == 0 ? server_->bind_to_any_port(kLoopback) : server_->bind_to_port(kLoopback, port) ? port : -1;
  if (port_ < 0) throw base::Error("cannot listen on port {}: it is in use, or not yours to use", port);
  listening_ = std::thread([this] { server_->listen_after_bind(); });
  // A stop that came before the start would be lost.
  while (!server_->is_running()) std::this_thread::yield();
}

StatusServer::~StatusServer() {
  server_->stop();
  listening_.join();
}

std::string StatusServer::url() const {
  return fmt::format("http://{}:{}/", kLoopback, port_);
}

}  // namespace opsmith::daemon
