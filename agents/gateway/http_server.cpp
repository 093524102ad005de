#include "agents/gateway/http_server.hpp"

#include <poll.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/chunk_encode.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <list>
#include <thread>

#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::agents {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Stream = asio::generic::stream_protocol;
using Acceptor = asio::basic_socket_acceptor<Stream>;

constexpr size_t kMaxConnections = 4096;

class BeastCall : public HttpCall {
 public:
  BeastCall(Stream::socket& socket, boost::beast::flat_buffer& buffer) : socket_(socket), buffer_(buffer) {
    parser_.header_limit(64 * base::kKiB);
    parser_.body_limit(std::numeric_limits<uint64_t>::max());
    http::read_header(socket_, buffer_, parser_);
    method = parser_.get().method_string();
    target = parser_.get().target();
    for (const auto& field : parser_.get()) headers[base::lower_case(field.name_string())] = field.value();
  }

  bool connection_is_reusable() const { return answered_ && may_keep_alive(); }

  std::string read_body() override {
    boost::system::error_code failure = http::error::body_limit;
    if (parser_.content_length().value_or(0) <= kMaxBodyBytes) {
      if (base::lower_case(header(headers, "expect")) == "100-continue") {
        asio::write(socket_, asio::buffer(std::string_view("HTTP/1.1 100 Continue\r\n\r\n")));
      }
      parser_.body_limit(kMaxBodyBytes);
      http::read(socket_, buffer_, parser_, failure);
    }
    if (failure == http::error::body_limit) {
      respond(413, {}, fmt::format("a request may have at most {} MiB\n", kMaxBodyBytes / base::kMiB));
    }
    if (failure) throw boost::system::system_error(failure);
    buffer_.shrink_to_fit();  // Hundreds of connections may now wait for minutes.
    return std::move(parser_.get().body());
  }

  bool client_has_gone() const override {
    pollfd watched{socket_.native_handle(), POLLRDHUP, 0};
    return ::poll(&watched, 1, 0) > 0;
  }

  void respond(int status, const Headers& fields, std::string_view body) override {
    Headers with_length = fields;
    with_length["content-length"] = std::to_string(body.size());
    write_head(status, with_length);
    if (method != "HEAD") asio::write(socket_, asio::buffer(body));
    answered_ = true;
  }

  void begin_stream(const Headers& fields) override {
    Headers chunked = fields;
    chunked["transfer-encoding"] = "chunked";
    write_head(200, chunked);
  }

  void stream(std::string_view bytes) override { asio::write(socket_, http::make_chunk(asio::buffer(bytes))); }

  void end_stream() override {
    asio::write(socket_, http::make_chunk_last());
    answered_ = true;
  }

 private:
  bool may_keep_alive() const { return parser_.is_done() && parser_.keep_alive(); }

  void write_head(int status, const Headers& fields) {
    http::response<http::empty_body> head;
    head.result(static_cast<unsigned>(status));
    for (const auto& [name, value] : fields) head.set(name, value);
    head.keep_alive(may_keep_alive());
    http::response_serializer<http::empty_body> serializer(head);
    http::write_header(socket_, serializer);
  }

  Stream::socket& socket_;
  boost::beast::flat_buffer& buffer_;
  http::request_parser<http::string_body> parser_;
  bool answered_ = false;
};

}  // namespace

class HttpServer::Listener {
 public:
  explicit Listener(std::function<void(HttpCall&)> handler) : handler_(std::move(handler)) {}

  ~Listener() {
    loop_.stop();
    accepting_.join();
    for (Connection& connection : connections_) ::shutdown(connection.socket.native_handle(), SHUT_RDWR);
  }

  void listen(const Stream::endpoint& endpoint) {
    auto acceptor = std::make_shared<Acceptor>(loop_, endpoint);
    asio::post(loop_, [this, acceptor] { accept(acceptor); });
  }

 private:
  struct Connection {
    Stream::socket socket;
    std::jthread thread;
  };

  void accept(const std::shared_ptr<Acceptor>& acceptor) {
    acceptor->async_accept([this, acceptor](boost::system::error_code failure, Stream::socket socket) {
      if (failure) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));  // Out of descriptors, most likely.
      } else if (connections_.size() < kMaxConnections) {
        start(std::move(socket));
      }
      accept(acceptor);
    });
  }

  void start(Stream::socket socket) {
    boost::system::error_code not_tcp;
    std::ignore = socket.set_option(asio::ip::tcp::no_delay(true), not_tcp);
    const auto connection = connections_.insert(connections_.end(), Connection{std::move(socket), {}});
    try {
      connection->thread = std::jthread([this, connection] {
        serve(connection->socket);
        asio::post(loop_, [this, connection] { connections_.erase(connection); });
      });
    } catch (const std::system_error&) {
      connections_.erase(connection);
    }
  }

  void serve(Stream::socket& socket) const {
    boost::beast::flat_buffer buffer;
    for (bool reusable = true; reusable;) {
      try {
        BeastCall call(socket, buffer);
        handler_(call);
        reusable = call.connection_is_reusable();
      } catch (const std::exception&) {
        reusable = false;  // The client left, or does not speak HTTP.
      }
    }
  }

  std::function<void(HttpCall&)> handler_;
  asio::io_context loop_;
  asio::executor_work_guard<asio::io_context::executor_type> keep_running_{loop_.get_executor()};
  std::list<Connection> connections_;  ///< Touched only by the accepting thread, while that runs.
  std::thread accepting_{[this] { loop_.run(); }};
};

HttpServer::HttpServer(std::function<void(HttpCall&)> handler)
    : listener_(std::make_unique<Listener>(std::move(handler))) {}

HttpServer::~HttpServer() = default;

void HttpServer::listen_on_socket(const fs::path& path) {
  listener_->listen(asio::local::stream_protocol::endpoint(path.native()));
}

void HttpServer::listen_on_loopback(uint16_t port) {
  try {
    listener_->listen(asio::ip::tcp::endpoint(asio::ip::address_v4::loopback(), port));
  } catch (const boost::system::system_error& failure) {
    throw base::Error("cannot listen on port {}: {}", port, failure.code().message());
  }
}

}  // namespace opsmith::agents
