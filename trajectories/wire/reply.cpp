#include "trajectories/wire/reply.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "trajectories/wire/cut_characters.hpp"

namespace opsmith::trajectories {
namespace {

constexpr size_t kMaxErrorBytes = 16384;

std::string reason_in(const Json& body, std::string_view otherwise) {
  if (body.is_array() && body.size() == 1 && body[0].is_object()) return reason_in(body[0], otherwise);  // Gemini's.
  for (const std::string& reason :
       {base::text_member(base::member(body, "error"), "message"), base::text_member(body, "error"),
        base::text_member(body, "message"), base::text_member(body, "msg"), base::text_member(body, "detail"),
        base::text_member(base::member(body, "base_resp"), "status_msg")}) {
    if (!reason.empty()) return base::headline(base::trim(reason), 500);
  }
  return base::headline(base::trim(otherwise), 500);
}

}  // namespace

Reply::Reply(int status, std::string_view content_type)
    : status_(status),
      streamed_(status == 200 && base::contains(content_type, "text/event-stream")),
      events_([this](std::string_view data) { read_data(data); },
              [this](std::string_view line) { read_stray_line(line); }) {}

// An event that is passed over may have held words, and a command would then be run without them.
void Reply::read_data(std::string_view data) {
  static const RE2 kKeepAlive(R"((?i)\W*(?:ping|pong|keep.?alive|heartbeat)\W*|\s*)");
  if (!error_.empty() || !message_.is_null()) return;
  if (base::trim(data) == "[DONE]") return read_done();
  const Json event = parse_or_null(data);
  if (!(event.is_object() ? read_event(event) : RE2::FullMatch(std::string(data), kKeepAlive)))
    reject("an event of the stream cannot be read: " + base::headline(data));
}

void Reply::read_stray_line(std::string_view line) {
  if (!error_.empty() || !message_.is_null() || line.find_first_of("{}\"") == std::string_view::npos) return;
  const Json event = parse_or_null(line.substr(std::min(line.find('{'), line.size())));
  if (event.contains("error") || (line.starts_with("error") && event.is_object())) return fail_in_stream(event);
  reject("a line of the stream is no event: " + base::headline(line));
}

void Reply::reject(std::string why) {
  is_rejected_ = true;
  error_ = std::move(why);
  rejected_usage_ = reported_usage();
  message_ = nullptr;
}

void Reply::feed(std::string_view bytes) {
  bytes_ += bytes.size();
  if (bytes_ > kMaxBytes) throw base::Error("the reply is larger than {} MiB", kMaxBytes >> 20);
  if (streamed_) {
    events_.feed(bytes);
  } else {
    body_.append(bytes);
  }
}

void Reply::finish() {
  if (streamed_) {
    events_.finish();
    if (message_.is_null() && error_.empty()) end_stream();
    if (message_.is_null() && error_.empty()) error_ = "the stream ended before the reply did";
    return;
  }
  const Json body = parse_or_null(body_);
  if (status_ == 200 && read_whole(body)) return;
  error_ = fmt::format("HTTP {}{}: {}", status_, status_ == 200 ? " without a message" : "", reason_in(body, body_));
  error_body_ = (body.is_null() ? body_ : base::dump(body)).substr(0, kMaxErrorBytes);
}

Usage Reply::usage(size_t request_bytes) const {
  if (progress_ == 0) return {};
  Usage usage = read_usage(is_rejected_ ? rejected_usage_ : reported_usage());
  if (usage.prompt() == 0) {
    usage.input = estimate_tokens(request_bytes);
    usage.estimated = true;
  }
  // The true count comes at a stream's end.
  if ((message_.is_null() || usage.output == 0) && estimate_tokens(output_bytes_) > usage.output) {
    usage.output = estimate_tokens(output_bytes_);
    usage.estimated = true;
  }
  return usage;
}

std::optional<SampledTokens> Reply::tokens() const {
  return message_.is_null() ? std::nullopt : tokens_.whole(read_usage(reported_usage()).output);
}

void Reply::fail_in_stream(const Json& event) {
  error_body_ = base::dump(event).substr(0, kMaxErrorBytes);
  error_ = "error in the stream: " + reason_in(event, error_body_);
}

Json parse_or_null(std::string_view text) {
  std::string json(text);
  replace_lone_surrogates(json);
  try {
    return base::parse_json(json, "a reply");
  } catch (const base::Error&) {
    return nullptr;
  }
}

Usage read_usage(const Json& usage) {
  const auto count = [&](const char* name) {
    return std::clamp<int64_t>(base::integer_member(usage, name), 0, int64_t{1} << 32);
  };
  return {count("input_tokens"), count("output_tokens"), count("cache_read_input_tokens"),
          count("cache_creation_input_tokens")};
}

}  // namespace opsmith::trajectories
