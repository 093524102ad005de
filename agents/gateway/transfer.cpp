#include "agents/gateway/transfer.hpp"

#include <re2/re2.h>

#include "agents/gateway/http_client.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "trajectories/wire/anthropic_reply.hpp"
#include "trajectories/wire/chat_messages.hpp"
#include "trajectories/wire/reply_flaws.hpp"

namespace opsmith::agents {
namespace {

using namespace std::chrono_literals;

/// For a server that keeps its response open after the reply's last event.
constexpr auto kLongestWaitAfterReply = 1s;
constexpr auto kCheckPeriod = 200ms;
constexpr int kBadGateway = 502;
constexpr const char* kUnparsedCall =
    "the server's tool-call parser left a call in the reply's text; start it with this model's parser (for vLLM, "
    "--enable-auto-tool-choice --tool-call-parser NAME), or use --text-mode";

/// How much of a reply under way the agent may have: whole events, short of the last block's end. The reply may yet be
/// rejected, and Claude Code keeps a block that has ended.
size_t settled_bytes(std::string_view events) {
  const size_t stop = events.rfind(R"("content_block_stop")");
  if (events.find(R"("content_block_start")", stop) == std::string_view::npos) events = events.substr(0, stop);
  for (const std::string_view ending : {"\n\n", "\r\n\r\n"}) {
    if (const size_t at = events.rfind(ending); at != std::string_view::npos) return at + ending.size();
  }
  return 0;
}

Headers headers_for_provider(const Headers& received, const Endpoint& endpoint) {
  Headers headers;
  for (const auto& [name, value] : received) {
    const bool is_anthropics = name.starts_with("anthropic-") || name.starts_with("x-stainless-") || name == "x-app" ||
                               name == "x-claude-code-session-id";
    if (name == "user-agent" || (is_anthropics && endpoint.protocol == Protocol::anthropic))
      headers.emplace(name, value);
  }
  return endpoint.request_headers(headers);
}

Headers headers_for_agent(const Headers& received, const char* content_type) {
  Headers headers{{"content-type", content_type}};
  if (received.contains("request-id")) headers["request-id"] = received.at("request-id");
  return headers;
}

const char* error_type(int status) {
  return status == 401   ? "authentication_error"
         : status == 404 ? "not_found_error"
         : status == 400 ? "invalid_request_error"
                         : "api_error";
}

std::string message_for_agent(const Fault& fault) {
  const bool needs_saying = fault.kind == Fault::Kind::context_full && !base::contains(fault.text, kPromptIsTooLong);
  return needs_saying ? fmt::format("{}: {}", kPromptIsTooLong, fault.text) : fault.text;
}

}  // namespace

std::unique_ptr<trajectories::Reply> make_reply(Protocol protocol, int status, const Headers& headers,
                                                const trajectories::OpenAiReply::Asked& asked,
                                                const std::function<void(const Json&)>& on_event) {
  const std::string type = header(headers, "content-type");
  if (protocol == Protocol::openai) return std::make_unique<trajectories::OpenAiReply>(status, type, asked, on_event);
  return std::make_unique<trajectories::AnthropicReply>(status, type);
}

Transfer::Transfer(HttpCall& call, const ModelRequest& request, const Endpoint& endpoint, EndpointQuirks& quirks,
                   bool is_a_turn)
    : call_(call),
      request_(request),
      endpoint_(endpoint),
      secrets_(endpoint.secrets()),
      outbound_(request.for_endpoint(endpoint, quirks.dialect)),
      holds_reply_(quirks.holds_replies),
      needs_validation_(is_a_turn) {}

const Json& Transfer::message() const {
  static const Json kNone;
  return reply_ ? reply_->message() : kNone;
}

void Transfer::run(const std::stop_token& stop, const Hooks& hooks) {
  hooks_ = &hooks;
  const bool is_beta = is_verbatim() && call_.target.ends_with("?beta=true");
  std::string broken;
  try {
    thread_local HttpClient client;
    client.post({.url = endpoint_.chat_url() + (is_beta ? "?beta=true" : ""),
                 .route = endpoint_.route,
                 .headers = headers_for_provider(call_.headers, endpoint_),
                 .body = outbound_.changed_body ? *outbound_.changed_body : request_.body(),
                 .stop = stop,
                 .on_head = [this](int status, const Headers& headers) { read_head(status, headers); },
                 .on_data = [this](std::string_view bytes) { read_data(bytes); },
                 .on_tick = [this] { tick(); }});
    read_lines(std::exchange(unread_, {}));
  } catch (const base::Stopped&) {
    agent_has_left_ = true;
  } catch (const std::exception& failure) {
    broken = fmt::format("{} {}: {}", reply_ ? "lost" : "cannot reach", endpoint_.shown_url(), failure.what());
  }
  outbound_.changed_body.reset();

  const bool failed_in_stream = reply_ && !reply_->error().empty();
  if (reply_) reply_->finish();
  note_progress();
  validate_message();
  end();
  if (!message().is_null() || (agent_has_left_ && !failed_in_stream)) return;
  was_cut_ = !broken.empty() && !failed_in_stream;
  fault_ = was_cut_                ? classify(status_, headers_, without_secrets(broken, secrets_), "")
           : reply_->is_rejected() ? Fault{Fault::Kind::bad_reply, kBadGateway, reply_->error()}
                                   : classify(status_, headers_, reply_->error(), reply_->error_body());
}

void Transfer::read_head(int status, const Headers& headers) {
  status_ = status;
  headers_ = headers;
  std::function<void(const Json&)> translate;
  if (request_.protocol() != endpoint_.protocol && request_.streams()) {
    translate = [this](const Json& event) { unsent_ += trajectories::as_event(event); };
  }
  reply_ = make_reply(endpoint_.protocol, status, headers, outbound_.asked, translate);
}

void Transfer::read_data(std::string_view bytes) {
  unread_.append(bytes);
  if (unread_.size() > trajectories::Reply::kMaxBytes) throw base::Error("the reply is too large");
  const size_t line_end = reply_->streamed() ? bytes.find_last_of("\r\n") : std::string_view::npos;
  if (line_end == std::string_view::npos) return;
  std::string rest(bytes.substr(line_end + 1));
  unread_.resize(unread_.size() - rest.size());
  read_lines(std::exchange(unread_, std::move(rest)));
  note_progress();
  validate_message();
  if (!message().is_null()) end();
  if (holds_reply_ || is_repaired_ || progress_ == 0 || !reply_->error().empty()) return;
  flush(message().is_null() ? settled_bytes(unsent_) : std::string::npos);
}

void Transfer::read_lines(std::string lines) {
  // The gateway asks for this chunk in any case, and a client that did not may trip over it.
  static const RE2 kUsageChunk(R"((?m)^data:.*"choices":\s*\[\].*$)");
  lines = without_secrets(std::move(lines), secrets_);
  if (reply_->streamed()) lines = cut_characters_.mend(std::move(lines));
  reply_->feed(lines);
  if (!is_verbatim()) return;
  if (request_.protocol() == Protocol::openai && reply_->streamed() && !request_.wants_usage()) {
    RE2::GlobalReplace(&lines, kUsageChunk, ": usage");
  }
  unsent_ += lines;
}

void Transfer::validate_message() {
  using trajectories::has_call_markup;
  if (message().is_null() || !std::exchange(needs_validation_, false)) return;
  const std::string reason = base::text_member(message(), "stop_reason");
  if (reason == "max_tokens" || reason == "model_context_window_exceeded") return;  // The agent handles those.
  const Json& content = base::member(message(), "content");
  const std::string text = trajectories::joined_blocks(content, "text");
  if (trajectories::says_nothing(message())) {
    const bool hides_a_call = has_call_markup(trajectories::joined_blocks(content, "thinking") + text);
    return reply_->reject(hides_a_call ? kUnparsedCall : "the model's reply is empty, or has only reasoning");
  }
  if (!has_call_markup(trajectories::without_reasoning(text))) return;
  const Json tools = base::array_member(request_.as_messages(), "tools");
  if (tools.empty()) return;
  Json repaired = trajectories::with_calls_parsed(message(), tools);
  is_repaired_ = !repaired.is_null() && !stream_begun_;
  is_repaired_ ? reply_->replace_message(std::move(repaired)) : reply_->reject(kUnparsedCall);
}

void Transfer::note_progress() {
  if (!reply_ || reply_->progress() == progress_) return;
  if (std::exchange(progress_, reply_->progress()) == 0) hooks_->on_begun();
  last_progress_ = Clock::now();
  hooks_->on_progress();
}

// Keep-alives are bytes but no progress, and can go on for ever.
void Transfer::tick() {
  const Clock::time_point now = Clock::now();
  if (now - last_check_ < kCheckPeriod) return;
  last_check_ = now;
  if (call_.client_has_gone()) throw base::Stopped();
  const bool is_over = reply_ && (!reply_->message().is_null() || !reply_->error().empty());
  if (now - last_progress_ > (is_over ? kLongestWaitAfterReply : endpoint_.longest_silence)) {
    throw base::Error("no progress for {} s", endpoint_.longest_silence.count());
  }
}

void Transfer::flush(size_t bytes) {
  const std::string events = unsent_.substr(0, bytes);
  if (events.empty()) return;
  unsent_.erase(0, bytes);
  try {
    if (!std::exchange(stream_begun_, true)) call_.begin_stream(headers_for_agent(headers_, "text/event-stream"));
    call_.stream(events);
  } catch (const std::exception&) {
    throw base::Stopped();
  }
}

void Transfer::end() {
  if (std::exchange(ended_, true)) return;
  trajectories::Usage usage = reply_ ? reply_->usage(request_.body().size()) : trajectories::Usage();
  // A provider bills for a request that its client gave up on.
  if (agent_has_left_ && usage.total() == 0 && (!reply_ || status_ == 200)) {
    usage = {.input = trajectories::estimate_tokens(request_.body().size()), .estimated = true};
  }
  hooks_->on_ended(usage, !message().is_null());
}

void Transfer::conclude() {
  if (agent_has_left_) return;
  if (fault_) return send_fault();
  const bool is_rewritten = !is_verbatim() || is_repaired_;
  const bool is_for_a_chat_client = is_rewritten && request_.protocol() == Protocol::openai;
  if (!(is_rewritten ? request_.streams() : reply_->streamed())) {
    if (is_rewritten)
      unsent_ = base::dump(is_for_a_chat_client ? trajectories::to_chat_completion(message(), false) : message());
    return call_.respond(200, headers_for_agent(headers_, "application/json"), unsent_);
  }
  if (is_for_a_chat_client) {
    unsent_ =
        fmt::format("data: {}\n\ndata: [DONE]\n\n", base::dump(trajectories::to_chat_completion(message(), true)));
  } else if (is_repaired_) {
    unsent_ = trajectories::as_event_stream(message());
  }
  flush();
  call_.end_stream();
}

void Transfer::send_fault() {
  const bool is_full = fault_->kind == Fault::Kind::context_full;
  const int status = is_full ? 400 : fault_->status;
  if (!stream_begun_) return refuse(call_, status, message_for_agent(*fault_));
  if (was_cut_) return;
  // A chat client would take an abort, or a stream that just ends, for a whole reply.
  if (!is_verbatim() || reply_->is_rejected() || request_.protocol() == Protocol::openai) {
    unsent_ = fmt::format("event: error\ndata: {}\n\n",
                          trajectories::anthropic_error(error_type(status), message_for_agent(*fault_)));
  }
  flush();
  call_.end_stream();
}

void refuse(HttpCall& call, int status, std::string_view message) {
  call.respond(status, {{"content-type", "application/json"}, {"x-should-retry", "false"}},
               trajectories::anthropic_error(error_type(status), message));
}

}  // namespace opsmith::agents
