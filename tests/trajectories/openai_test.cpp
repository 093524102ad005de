#include <random>

#include "base/text.hpp"
#include "tests/support.hpp"
#include "trajectories/samples/turn.hpp"
#include "trajectories/wire/anthropic_reply.hpp"
#include "trajectories/wire/openai_reply.hpp"
#include "trajectories/wire/openai_request.hpp"

namespace opsmith::trajectories {
namespace {

std::string event(const std::string& data) {
  return "data: " + Json::parse(data).dump() + "\n\n";
}

std::string deltas(const std::vector<std::string>& parts, const std::string& reason = "stop") {
  std::string stream;
  for (const std::string& delta : parts) stream += event(R"({"choices": [{"delta": )" + delta + "}]}");
  return stream + event(R"({"choices": [{"delta": {}, "finish_reason": ")" + reason + "\"}]}");
}

std::string piece(const Json& id, const Json& index, const Json& name, const Json& arguments) {
  return Json{
      {"tool_calls", {{{"id", id}, {"index", index}, {"function", {{"name", name}, {"arguments", arguments}}}}}}}
      .dump();
}

/// The message, or the error. Also checks that the stream that it is translated to says the same.
Json read(const std::string& stream, size_t step = 7) {
  AnthropicReply translated(200, "text/event-stream");
  OpenAiReply reply(200, "text/event-stream", {"m", 400, {"taken"}},
                    [&](const Json& part) { translated.feed(event(part.dump())); });
  for (size_t at = 0; at < stream.size(); at += step) reply.feed(std::string_view(stream).substr(at, step));
  reply.finish();
  translated.finish();
  for (const char* key : {"content", "stop_reason", "usage"})
    EXPECT_EQ(base::member(translated.message(), key), base::member(reply.message(), key));
  return reply.message().is_null() ? Json(reply.error()) : reply.message();
}

std::string calls_in(const Json& message) {
  std::string calls;
  for (const Json& block : message["content"]) calls += block["name"].get<std::string>() + block["input"].dump();
  return calls;
}

TEST(ChatReplies, ReasoningGoesBackUnderTheNameThatItCameIn) {
  for (const std::string field : {"reasoning", "reasoning_content"}) {
    const Json message = read(deltas(
        {R"({")" + field + R"(": "a", "content": null})", R"({")" + field + R"(": "b"})", R"({"content": "c"})"}));
    EXPECT_EQ(to_chat_turn(message["content"]), (Json{{"role", "assistant"}, {field, "ab"}, {"content", "c"}}));
  }
  EXPECT_EQ(read(deltas({R"({"reasoning": "once", "reasoning_content": "once"})"}))["content"][0]["thinking"], "once");
}

TEST(ChatReplies, ReasoningInAnyFormIsRecordedOnce) {
  for (const std::string form :
       {R"("reasoning_text": "#")", R"("thinking": "#")", R"("reasoning": {"content": "#"})",
        R"("reasoning_details": [{"type": "reasoning.text", "text": "#"}])",
        R"("reasoning": "#", "reasoning_details": [{"type": "reasoning.summary", "summary": "#"}])",
        R"("thinking_blocks": [{"type": "thinking", "thinking": "#"}])",
        R"("content": [{"type": "thinking", "thinking": [{"type": "text", "text": "#"}]}])"}) {
    const auto part = [&](const char* words) { return '{' + base::replace_all(form, "#", words) + '}'; };
    const Json message = read(deltas({part("a"), part("a"), R"({"content": [{"type": "text", "text": "c"}, "d"]})"}));
    EXPECT_EQ(read_turn(base::dump(message)).messages.at(0).content, "<think>\naa\n</think>\n\ncd") << form;
  }
}

TEST(ChatReplies, WhatAProviderWantsBackGoesBack) {
  const Json message = read(deltas(
      {R"({"reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "a"}], "token_ids": [1]})",
       R"({"reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "b", "signature": "s"}]})",
       R"({"reasoning_details": [{"type": "reasoning.encrypted", "index": 0, "data": "x"}]})", piece("a", 0, "F", "{}"),
       R"({"tool_calls": [{"index": 0, "extra_content": {"google": {"thought_signature": "t"}}}]})",
       piece("b", 1, "G", "{}")}));
  EXPECT_EQ(to_chat_turn(message["content"]), Json::parse(R"({"role": "assistant", "content": "",
      "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "ab", "signature": "s"},
                            {"type": "reasoning.encrypted", "index": 0, "data": "x"}],
      "tool_calls": [{"id": "a", "type": "function", "function": {"name": "F", "arguments": "{}"},
                      "extra_content": {"google": {"thought_signature": "t"}}},
                     {"id": "b", "type": "function", "function": {"name": "G", "arguments": "{}"}}]})"));

  const Json signed_reply = Json::parse(R"({"role": "assistant", "content": [
      {"type": "thinking", "thinking": "a", "signature": "s"}, {"type": "text", "text": "b"}]})");
  const Json sent_back{{"messages", {to_chat_completion(signed_reply, false)["choices"][0]["message"]}}};
  EXPECT_EQ(from_chat_request(sent_back)["messages"][0], signed_reply);
}

TEST(ChatReplies, NoEventIsPassedOver) {
  const std::string first = event(R"({"choices": [{"delta": {"content": "a"}}]})");
  const std::string last = deltas({R"({"content": "c"})"});
  for (const std::string damaged :
       {R"(data: {"choices": [{"delta": {"content": "b)", "data: b", "data: {\"choices\": [{\"delta\": \"\xff\"}]}",
        R"(data: {"choices": [{"delta": "b"}]})", R"({"choices": [{"delta": {"content": "b"}}]})"}) {
    EXPECT_TRUE(read(first + damaged + "\n\n" + last).is_string()) << damaged;
  }
  EXPECT_EQ(read(first + "error: {\"message\": \"died\"}\n\n" + last), "error in the stream: died");
  for (const std::string sound :
       {R"({"choices": [{"delta": {"content": ""}}, {"delta": {"content": "b"}}]})",
        R"({"choices": [{"delta": {"refusal": "b"}}, {"index": 1, "delta": {"content": "x"}}]})"}) {
    EXPECT_EQ(read("\ufeff" + first + "data: ping\n\n" + event(sound) + last)["content"][0]["text"], "abc");
  }
}

TEST(ChatReplies, EmptyReasoningIsNotAbsentReasoning) {
  const std::string call = piece("a", 0, "F", "{}");
  EXPECT_EQ(to_chat_turn(read(deltas({R"({"reasoning_content": ""})", call}))["content"])["reasoning_content"], "");
  EXPECT_FALSE(
      to_chat_turn(read(deltas({R"({"reasoning_content": null})", call}))["content"]).contains("reasoning_content"));
}

TEST(ChatReplies, ReasoningThatLacksItsOpeningTagGetsItInTheDataset) {
  EXPECT_EQ(read_turn(base::dump(read(deltas({R"({"content": "hm\n</think>\n\nok"})"})))).messages.at(0).content,
            "<think>\nhm\n</think>\n\nok");
}

TEST(ChatReplies, TwoCallsAreToldApartHoweverTheyAreLabelled) {
  const Json none;
  const std::string start = R"({"x")";
  for (const auto& pieces : std::vector<std::vector<std::string>>{
           {piece("a", 0, "F", start), piece("b", 1, "G", start), piece(none, 0, none, ":1}"),
            piece(none, 1, none, ":2}")},
           {piece("a", none, "F", start), piece(none, none, none, ":1}"), piece("b", none, "G", start),
            piece("", none, "", ":2}")},
           {piece("0", 0, "F", start), piece("0", 0, "F", ":1}"), piece("1", 0, "G", start), piece("1", 0, "G", ":2}")},
           {piece("a", 0, "F", start), piece("a", 0, none, ":1}"), piece("a", 1, "G", start),
            piece("a", 1, none, ":2}")},
           {piece(none, none, "F", R"({"x":1})"), piece(none, none, "G", R"({"x":2})")},
           {piece("taken", 0, "F", {{"x", 1}}), piece("b", 1, "G", R"("{\"x\":2}")")}}) {
    const Json message = read(deltas(pieces));
    EXPECT_EQ(calls_in(message), R"(F{"x":1}G{"x":2})") << pieces[0];
    EXPECT_EQ(message["stop_reason"], "tool_use");
    EXPECT_EQ((std::set<Json>{message["content"][0]["id"], message["content"][1]["id"], "taken", ""}).size(), 4);
  }
}

TEST(ChatReplies, CallsSurviveAnyFragmentation) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    std::vector<std::string> pieces;
    std::string expected;
    for (size_t call = 0, count = 1 + random() % 4; call < count; ++call) {
      const std::string arguments = Json{{"c", "{\"}\\" + std::to_string(random())}}.dump();
      expected += "F" + arguments;
      const Json index = std::vector<Json>{call, 0, nullptr}[seed % 3];
      const Json id = std::to_string(call);
      pieces.push_back(piece(id, index, "F", ""));
      for (size_t at = 0, size = 0; at < arguments.size(); at += size) {
        size = 1 + random() % 9;
        pieces.push_back(
            piece(std::vector<Json>{id, "", nullptr}[random() % 3], index, nullptr, arguments.substr(at, size)));
      }
    }
    ASSERT_EQ(calls_in(read(deltas(pieces, "tool_calls"), 1 + random() % 200)), expected) << seed;
  }
}

TEST(ChatReplies, MalformedArgumentsAreKeptAsideAndNeverSentBack) {
  for (const char* arguments : {R"({"cmd": ")", R"({"cmd": "ls"}</tool_call>)", "[1]"}) {
    const Json message = read(deltas({piece("a", 0, "F", arguments)}, "tool_calls"));
    EXPECT_EQ(message["malformed_arguments"]["a"], arguments);
    EXPECT_EQ(to_chat_turn(message["content"])["tool_calls"][0]["function"]["arguments"], "{}");
  }
}

TEST(ChatReplies, UsageIsFoundWhereverItIsOrEstimated) {
  const std::string words = deltas({R"({"content": "12345678"})"});
  for (
      const char* last :
      {R"({"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 3, "prompt_tokens_details": {"cached_tokens": 4}}})",
       R"({"choices": [{"usage": {"prompt_tokens": 10, "completion_tokens": 3, "cached_tokens": 4}}]})",
       R"({"usage": {"prompt_tokens": 10, "completion_tokens": 3, "prompt_cache_hit_tokens": 4}})"}) {
    EXPECT_EQ(read(": keep-alive\n\n" + words + event(last) + "data: [DONE]\n\n")["usage"],
              (Json{{"input_tokens", 6}, {"cache_read_input_tokens", 4}, {"output_tokens", 3}}));
  }
  EXPECT_EQ(read(words)["usage"],
            (Json{{"input_tokens", 100}, {"cache_read_input_tokens", 0}, {"output_tokens", 2}, {"estimated", true}}));
}

TEST(ChatReplies, EachEndingMeansWhatItShould) {
  const std::string word = R"({"content": "a"})";
  const std::string open = event(R"({"choices": [{"delta": {"content": "a"}}]})");
  EXPECT_EQ(read(deltas({word}, "length"))["stop_reason"], "max_tokens");
  EXPECT_EQ(read(deltas({word}, "tool_calls"))["stop_reason"], "end_turn");
  EXPECT_EQ(read(deltas({word}, "model_context_window_exceeded"))["stop_reason"], "model_context_window_exceeded");
  EXPECT_EQ(read(deltas({}, "model_context_window_exceeded")),
            "error in the stream: the reply ended with model_context_window_exceeded");
  EXPECT_EQ(read(deltas({word}, "insufficient_system_resource")),
            "error in the stream: the reply ended with insufficient_system_resource");
  EXPECT_EQ(read(open + event(R"({"error": {"message": "died"}})") + "data: [DONE]\n\n"), "error in the stream: died");
  EXPECT_EQ(read(open), "the stream ended before the reply did");
  EXPECT_EQ(read("data: [DONE]\n\n"), "the stream ended before the reply did");
}

TEST(ChatReplies, ValuesOfAnyTypeAnywhereBreakNothing) {
  const Json chunk = Json::parse(R"({"usage": {"prompt_tokens": 1}, "choices": [{"finish_reason": "stop", "delta": {
      "content": "a", "reasoning": "b", "tool_calls": [{"id": "a", "index": 0, "function": {"name": "F", "arguments": "{}"}}]}}]})");
  const Json leaves = chunk.flatten();
  for (const auto& [path, value] : leaves.items()) {
    for (Json::json_pointer place(path); !place.empty(); place.pop_back()) {
      for (const Json& other : Json::parse(R"([null, -1, "", true, [], [[1]], {"a": 1}])")) {
        Json changed = chunk;
        changed[place] = other;
        EXPECT_NO_THROW(read(event(changed.dump()), 4096)) << changed;
      }
    }
  }
}

TEST(ChatRequests, ClaudeCodesRequestBecomesOneThatAnyTemplateTakes) {
  const Json chat = to_chat_request(Json::parse(R"({
    "model": "m", "max_tokens": 9, "metadata": {}, "thinking": {"type": "adaptive"}, "tool_choice": {"type": "any"},
    "system": [{"type": "text", "text": "S", "cache_control": {}}],
    "tools": [{"name": "F", "description": "D", "input_schema": {"type": "object"}}, {"type": "web_search_1", "name": "w"}],
    "messages": [{"role": "user", "content": "U"}, {"role": "system", "content": "N"},
      {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "F", "input": {"x": "é"}}]},
      {"role": "user", "content": [{"type": "text", "text": "T"},
                                   {"type": "tool_result", "tool_use_id": "a", "content": [{"type": "text", "text": "R"}]}]}]})"));
  EXPECT_EQ(chat, Json::parse(R"({
    "model": "m", "max_tokens": 9, "tool_choice": "required",
    "tools": [{"type": "function", "function": {"name": "F", "description": "D", "parameters": {"type": "object"}}}],
    "messages": [{"role": "system", "content": "S"}, {"role": "user", "content": "U\n\n<system-reminder>\nN\n</system-reminder>"},
      {"role": "assistant", "content": "",
       "tool_calls": [{"id": "a", "type": "function", "function": {"name": "F", "arguments": "{\"x\": \"é\"}"}}]},
      {"role": "tool", "tool_call_id": "a", "content": "R"}, {"role": "user", "content": "T"}]})"));
  EXPECT_EQ(to_chat_request(from_chat_request(chat)), chat);
}

}  // namespace
}  // namespace opsmith::trajectories
