#include <random>

#include "base/text.hpp"
#include "tests/support.hpp"
#include "trajectories/samples/python_json.hpp"
#include "trajectories/wire/anthropic_reply.hpp"
#include "trajectories/wire/cut_characters.hpp"
#include "trajectories/wire/reply_flaws.hpp"

namespace opsmith::trajectories {
namespace {

const std::string kOpening = R"(event: message_start
data: {"type":"message_start","message":{"role":"assistant","content":[],"usage":{"input_tokens":9,"output_tokens":1}}}

: a comment
data: {"type":"ping"}

data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}

data: {"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"算子"}}

data:{"type":"content_block_delta","index":0,
data: "delta":{"type":"signature_delta","signature":"s"}}

data: {"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"t","name":"Bash","input":{}}}

data: {"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"{\"command\": "}}

)";
const std::string kRestOfInput =
    R"(data: {"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"\"ls\"}"}}

)";
const std::string kClosing =
    R"(data: {"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":30}}

data: {"type":"message_stop"})";

std::pair<Json, std::string> read_reply(const std::string& bytes, int status = 200,
                                        const char* type = "text/event-stream") {
  AnthropicReply reply(status, type);
  reply.feed(bytes);
  reply.finish();
  return {reply.message(), reply.error()};
}

TEST(Reply, IsTheSameWhereverTheStreamIsCut) {
  const Json expected = Json::parse(R"({"role": "assistant", "stop_reason": "tool_use",
    "usage": {"input_tokens": 9, "output_tokens": 30},
    "content": [{"type": "thinking", "thinking": "算子", "signature": "s"},
                {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "ls"}}]})");
  std::mt19937 random(3);
  for (int trial = 0; trial < 200; ++trial) {
    const std::string stream =
        base::replace_all(kOpening + kRestOfInput + kClosing, "\n", trial % 2 == 0 ? "\n" : "\r\n");
    AnthropicReply reply(200, "text/event-stream; charset=utf-8");
    for (size_t at = 0, size = 0; at < stream.size(); at += size)
      reply.feed(stream.substr(at, size = 1 + random() % 20));
    reply.finish();
    ASSERT_EQ(reply.message(), expected);
  }
}

TEST(Reply, DamagedStreamsNeverThrow) {
  std::mt19937 random(4);
  for (int trial = 0; trial < 1000; ++trial) {
    std::string stream = kOpening + kRestOfInput + kClosing;
    for (int edit = 0; edit < 3; ++edit) stream.erase(random() % stream.size(), random() % 12);
    const auto [message, error] = read_reply(stream);
    ASSERT_NE(message.is_null(), error.empty()) << stream;
  }
}

TEST(Reply, AnUnfinishedStreamHasNoMessage) {
  EXPECT_THAT(read_reply(kOpening).second, HasSubstr("ended before"));
  const auto [message, error] =
      read_reply(kOpening + "data: {\"type\":\"error\",\"error\":{\"message\":\"busy\"}}\n\n" + kClosing);
  EXPECT_TRUE(message.is_null());
  EXPECT_THAT(error, HasSubstr("busy"));
}

TEST(Reply, ArgumentsThatWereCutOffBecomeEmpty) {
  EXPECT_EQ(read_reply(kOpening + kClosing).first["content"][1]["input"], Json::object());
}

TEST(Reply, WordsWithNoBlockOfTheirOwnAreKeptAndOtherDamageIsAnError) {
  const auto with = [](const std::string& event) {
    return read_reply(kOpening + kRestOfInput + "data: " + event + "\n\n" + kClosing);
  };
  for (const char* event : {R"({"type":"content_block_delta","index":7,"delta":{"type":"text_delta","text":"a"}})",
                            R"({"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"a"}})",
                            R"({"type":"content_block_start","index":1,"content_block":{"type":"text","text":"a"}})"}) {
    EXPECT_EQ(with(event).first["content"][2]["text"], "a") << event;
  }
  for (const char* event :
       {R"({"type":"content_block_delta","index":7,"delta":{"type":"input_json_delta","partial_json":"a"}})",
        R"({"index":0,"delta":{"type":"text_delta","text":"a"}})", R"({"type":"message_start"})", R"({"type":)"}) {
    EXPECT_THAT(with(event).second, HasSubstr("cannot be read")) << event;
  }
  const Json message = read_reply(kOpening + kRestOfInput + kClosing).first;
  EXPECT_EQ(read_reply(as_event_stream(message)).first["content"], message["content"]);
}

TEST(CutCharacters, AreJoinedWhereverTheCutIs) {
  const auto line = [](int index, const std::string& text) {
    return "data: {\"a\": \"" + text + "\", \"index\": " + std::to_string(index) + "}\n";
  };
  for (const auto& [start, rest] : std::vector<std::pair<std::string, std::string>>{
           {R"(\ud83d)", R"(\ude00)"}, {"\xf0", "\x9f\x98\x80"}, {"\xf0\x9f\x98", "\x80"}, {"\xe7\xae", "\x97"}}) {
    CutCharacters cuts;
    EXPECT_EQ(cuts.mend(line(0, "x" + start) + line(1, "other")), line(0, "x") + line(1, "other"));
    EXPECT_EQ(cuts.mend(line(0, "") + line(0, rest + "y")), line(0, "") + line(0, start + rest + "y"));
  }
  const std::string whole = line(0, R"(\\ud83d)") + line(0, "算") + line(0, R"(\ud83d\ude00)");
  EXPECT_EQ(CutCharacters().mend(whole), whole);
  EXPECT_EQ(parse_or_null(R"("\ude00 \ud83d\ud83d\ude00 \\ud83d")"), "\ufffd \ufffd😀 \\ud83d");
}

TEST(ReplyFlaws, CallsThatAServerLeftInTheTextAreReadOrElseNoticed) {
  const Json tools = Json::parse(R"([{"name": "F", "input_schema": {"properties": {"n": {"type": "integer"}}}}])");
  const auto parsed = [&](const std::string& text) {
    return with_calls_parsed({{"content", Json::array({{{"type", "text"}, {"text", text}}})}}, tools);
  };
  for (const std::string call :
       {R"({"name": "F", "arguments": {"s": "1 </tool_call>", "n": 2}})",
        "\n<function=F>\n<parameter=s>\n1 </tool_call>\n</parameter>\n<parameter=n>\n2\n</parameter>\n</function>\n",
        "F\n<arg_key>s</arg_key><arg_value>1 </tool_call></arg_value><arg_key>n</arg_key><arg_value>2</arg_value>"}) {
    const Json blocks = parsed("So.\n<tool_call>" + call + "</tool_call>\n<tool_call>" + call)["content"];
    ASSERT_EQ(blocks.size(), 3) << call;
    EXPECT_EQ(blocks[0]["text"], "So.");
    EXPECT_EQ(blocks[2]["input"], (Json{{"s", "1 </tool_call>"}, {"n", 2}}));
  }
  for (const char* other : {R"(<tool_call>{"name": )", "<|tool_call_begin|>functions.F:0", "[TOOL_CALLS]F{}",
                            R"(<invoke name="F">)", R"({"name": "F", "parameters": {}})", "<｜tool▁calls▁begin｜>"}) {
    EXPECT_TRUE(has_call_markup(other) && parsed(other).is_null()) << other;
  }
  for (const char* prose : {"Use <tool_call> tags.", "As in `<tool_call>{}`.", "```\n<tool_call>{}</tool_call>\n```"})
    EXPECT_FALSE(has_call_markup(prose)) << prose;
}

TEST(Reply, WholeBodiesAndErrors) {
  EXPECT_EQ(read_reply(R"({"content": []})", 200, "application/json").first, Json::parse(R"({"content": []})"));
  EXPECT_EQ(read_reply(anthropic_error("x", "bad key"), 401).second, "HTTP 401: bad key");
  EXPECT_EQ(read_reply("[{\n \"error\": {\n  \"message\": \"too long\"}}]", 400).second, "HTTP 400: too long");
  EXPECT_EQ(read_reply("<html>", 200, "text/html").second, "HTTP 200 without a message: <html>");
}

TEST(PythonJson, SpellsValuesAsPythonDoes) {
  EXPECT_EQ(python_json(Json::parse(
                R"({"b":[1,2.0,1e-5,1e15,1e16,0.1,-0.0,null,true],"a":{"z":"算\n\u0001\"/","y":{}},"B":[]})")),
            R"({"B": [], "a": {"y": {}, "z": "算\n\u0001\"/"}, )"
            R"("b": [1, 2.0, 1e-05, 1000000000000000.0, 1e+16, 0.1, -0.0, null, true]})");
}

}  // namespace
}  // namespace opsmith::trajectories
