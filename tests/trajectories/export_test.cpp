#include <random>

#include <fmt/core.h>
#include "base/text.hpp"
#include "daemon/export/documents.hpp"
#include "tests/support.hpp"
#include "trajectories/datasets/dataset_file.hpp"
#include "trajectories/recording/packing.hpp"
#include "trajectories/samples/augment.hpp"
#include "trajectories/samples/python_json.hpp"
#include "trajectories/samples/redaction.hpp"

namespace opsmith::trajectories {
namespace {

std::string redacted(std::string text, const Redactor& redactor = {}) {
  redactor.redact(text);
  return text;
}

/// Put together here, so that no scanner takes this file for a leak.
std::string made_up(const std::string& prefix, size_t length) {
  std::string key = prefix;
  for (size_t i = 0; i < length; ++i) key += "A1B2C3D"[i % 7];
  return key;
}

const std::vector<std::pair<std::string, std::string>> kRedactions{
    {"key " + made_up("sk-ant-api03-", 40) + ".", "key [REDACTED]."},
    {"a\n" + made_up("ghp_", 36), "a\n[REDACTED]"},
    {made_up("AKIA", 16) + ' ' + made_up("hf_", 34), "[REDACTED] [REDACTED]"},
    {"Authorization: Bearer " + made_up("", 20), "Authorization: Bearer [REDACTED]"},
    {"ANTHROPIC_AUTH_TOKEN=plainwords\nX=1", "ANTHROPIC_AUTH_TOKEN=[REDACTED]\nX=1"},
    {R"({"api_key": "abcdefg", "password":"hunter22"})", R"({"api_key": "[REDACTED]", "password":"[REDACTED]"})"},
    {"git clone https://al:pw@host/x", "git clone https://al:[REDACTED]@host/x"},
    {"-----BEGIN RSA PRIVATE KEY-----\nMIIE+/\nAB==\n-----END", "-----BEGIN RSA PRIVATE KEY-----[REDACTED]\n-----END"},
    {"cd /home/al.b/w\n/root/x -I/root /data/home/bo.", "cd /home/user/w\n/home/user/x -I/home/user /data/home/user."},
    {R"(/Users/al/x C:\Users\al\x projects/-home-al-w)", R"(/Users/user/x C:\Users\user\x projects/-home-user-w)"},
    {"\x1b[01;31m\x1b[K" + made_up("sk-ant-api03-", 20) + "\x1b[m", "\x1b[01;31m\x1b[K[REDACTED]\x1b[m"},
    {"\x1b[31msk-ant\x1b[m" + made_up("-api03-", 20) + " x", "\x1b[31m[REDACTED]\x1b[m x"},
    {"ANTHROPIC_API_KEY\x1b[m\x1b[K=plainwords", "ANTHROPIC_API_KEY\x1b[m\x1b[K=[REDACTED]"},
    {"\x1b[1m/root/x \x1b(B\x1b[m/root /\x1b[1mhome\x1b[m/al/x done\x1b[1G/root",
     "\x1b[1m/home/user/x \x1b(B\x1b[m/home/user /home/user\x1b[1m\x1b[m/x done\x1b[1G/home/user"},
    {R"(echo -e "\033[1m/root/x")", R"(echo -e "\033[1m/home/user/x")"},
    {"password=Hu4wei&Zq81x passwd=Hu4;Zq81x", "password=[REDACTED] passwd=[REDACTED]"},
    {"?password=Hu4weiZq&page=2 PASSWORD=Hu4weiZq&&ls", "?password=[REDACTED]&page=2 PASSWORD=[REDACTED]&&ls"},
    {R"(PASSWORD="ab$Zq81mVx02" secret='a(b;c>d&e' passwd=Pa$$w0rd$)",
     R"(PASSWORD="[REDACTED]" secret='[REDACTED]' passwd=[REDACTED])"},
    {"http://u:Pa$$w0rdZq@proxy socks5://w00123:Huawei@123@proxy:80/a@b",
     "http://u:[REDACTED]@proxy socks5://w00123:[REDACTED]@proxy:80/a@b"},
    {"sshpass -p Zq81mVx02L ssh", "sshpass -p [REDACTED] ssh"},
    {"AWS_SECRET_ACCESS_KEY=/alrXUtnFEMI/K7MDENG/" + std::string("bPxRfiCYEXAMPLEKEY"),
     "AWS_SECRET_ACCESS_KEY=[REDACTED]"},
    {"/home/张三/x /home/张三，/home/josé /home/w张三/x /home/al目录下 C:\\Users\\张三\\x",
     "/home/user/x /home/user，/home/user /home/user/x /home/user目录下 C:\\Users\\user\\x"},
};

TEST(Redaction, TakesOutSecretsAndHomesInTextAndInArguments) {
  for (const auto& [text, clean] : kRedactions) {
    EXPECT_EQ(redacted(text), clean);
    EXPECT_EQ(redacted(clean), clean);
    EXPECT_EQ(redacted(python_json(Json{{"command", "x\n" + text}})), python_json(Json{{"command", "x\n" + clean}}));
  }
}

TEST(Redaction, TakesOutWhatLooksRandomAfterAnyKeyOrToken) {
  for (const char* place : {"OPENAI_KEY=#", "DASHSCOPE_KEY=\"#\"", "SDK_SK=#", "token: #", "token=#",
                            "run --token # -v", "https://#@gitcode.com/x"}) {
    for (const char* value : {"Zq81mVx02LpQw7Ed", "3f2a9c1e-7b44-4d0a-9e11-aa22bb33cc44", "kqzt8wmxrb41hdnvp7ys"})
      EXPECT_EQ(redacted(base::replace_all(place, "#", value)), base::replace_all(place, "#", "[REDACTED]"));
    for (const char* value : {"tilingKeyForFloat16Case2", "10000000000000000001UL", "fp16_1024x1024_nd_to_nz",
                              "/data/w00123/keys/id1", "tokenizer.eos_token_id", "Zq81mVx0"})
      EXPECT_EQ(redacted(base::replace_all(place, "#", value)), base::replace_all(place, "#", value));
  }
  EXPECT_EQ(redacted(R"({"c": "/home/\u5f20\u4e09/x \\Users\n"})"), R"({"c": "/home/user/x \\Users\n"})");
}

TEST(Redaction, FindsEachFormAndNameAloneAndAfterManyFalseStarts) {
  std::vector<std::string> texts{"eyJ" + made_up("", 9) + made_up(".eyJ", 9) + ".x",
                                 "opsmith-" + std::string(48, 'a'),
                                 std::string(32, 'a') + made_up(".", 16),
                                 "x://u:pw@h",
                                 "://Zq81mVx02LpQw7Ed@h",
                                 "PRIVATE KEY-----\nMIIE"};
  for (const char* prefix : {"sk-", "gho_", "github_pat_", "glpat-", "xoxb-", "pypi-AgE", "AIza", "hf_", "npm_", "AKIA",
                             "ASIA", "BEARER ", "authorization: Basic ", "sshpass -p "})
    texts.push_back(prefix + std::string(30, 'Z'));
  for (const std::string name : {"apikey", "AccessKey", "secret", "privateKey", "authKey", "refreshKey", "sessionKey",
                                 "passwd", "X_TOKEN", "'token'", "?token"})
    texts.push_back(name + "=plainwords");
  for (const std::string name : {"xtoken", "x_key", "x-key", "xKey", "XKEY", "X_AK", "X_SK"})
    texts.push_back(name + "=Zq81mVx02LpQw7Ed");
  std::string false_starts;
  for (int i = 0; i < 100; ++i) false_starts += "pass, ";
  for (const std::string& text : texts) {
    EXPECT_THAT(redacted(text), testing::HasSubstr("[REDACTED]")) << text;
    EXPECT_EQ(redacted(false_starts + text), false_starts + redacted(text));
  }
}

TEST(Quoting, AgreesWithTheLibraryAtEveryLength) {
  std::mt19937 random(5);
  for (const std::string_view letters : {"\x01", "\n\"", "abcdefghijklmnopqrstuvw \x7f\x1f\\\t\r\b\f\n\""}) {
    for (std::string text; text.size() < 5000; text += letters[random() % letters.size()]) {
      if (text.size() > 300 && text.size() % 97 != 0) continue;
      ASSERT_EQ(quoted_json(text), Json(text).dump());
    }
  }
}

TEST(Redaction, LeavesKernelsAlone) {
  for (const char* text : {"TILING_KEY_IS(1); SetTilingKey(key); int num_tokens = tiling.totalTokens;",
                           "constexpr int MAX_TOKEN = BLOCK_SIZE_128; NUM_TOKEN=12345678; PER_TOKEN = 0x10000000;",
                           "api_key = os.environ[\"API_KEY\"]; password = read_password2(); API_KEY=$OTHER_KEY_1",
                           "task-queue-of-the-second-vector-core mask-0123456789abcdefgh /a/root/b /rooted",
                           "out/.opsmith/attempts/3_Add.12/home/operator/3_Add.py",
                           R"(PER_TOKEN = tile2Size; {"per_token": "dynamic"} hf_hub_download_timeout_in_seconds)",
                           "TILING_KEY=B16S1D128N8G4Fp16Nz tilingKey: 0x1a2b3c4d5e6f7a8b MAX_TOKEN=len&mask",
                           "\x1b[1mTILING_KEY\x1b[m=1 /a\x1b[m/root/b ta\x1b[31msk-queue-of-the-second-core",
                           R"(PASSWORD="$DB_PASSWORD" API_KEY="${KEY_1}" API_KEY=prefix_${KEY} api_key="<your-key>")",
                           R"(print("password:",name(x),"y") EOS_TOKEN="<|im_end|>" http://u:$PASS@h ssh://git@h/x)",
                           "PRIVATE_KEY=/etc/ssl/private/host1.key SECRET=/run/secrets/db2 /home/.cache/x",
                           "the secret is tiling; http://host:8080/a@b"}) {
    EXPECT_EQ(redacted(text), text);
  }
}

TEST(Redaction, KnowsTheEnvironmentsOwn) {
  const Redactor redactor(
      {{"HOME", "/nfs/al/"}, {"MY_KEY", "made-up-value"}, {"SHORT_TOKEN", "x"}, {"LANG", "en_US.UTF-8"}});
  EXPECT_EQ(redacted("x made-up-value /nfs/al/w /nfs/alice en_US.UTF-8", redactor),
            "x [REDACTED] /home/user/w /nfs/alice en_US.UTF-8");
}

TEST(Redaction, JsonStaysJsonAndQuotingAgreesWithTheLibrary) {
  const std::vector<std::string> pieces{"\"",         "\\",
                                        "\n",         "\x01",
                                        "\t",         " ",
                                        ":",          "=",
                                        "@",          "算",
                                        "n",          "1",
                                        "password",   "_TOKEN",
                                        "/home/",     "/root",
                                        "\\Users\\",  "Bearer ",
                                        "https://a:", "PRIVATE KEY-----",
                                        "sk-",        made_up("", 18),
                                        "\x1b[1m",    "\\033[m",
                                        "\\u001b[K",  "'",
                                        "&",          ",",
                                        "token",      "$"};
  std::mt19937 random(3);
  const auto text = [&] {
    std::string made;
    for (size_t count = random() % 12; count > 0; --count) made += pieces[random() % pieces.size()];
    return made;
  };
  for (int i = 0; i < 3000; ++i) {
    const std::string value = text();
    ASSERT_EQ(quoted_json(value), Json(value).dump());
    const std::string arguments = python_json(Json{{text(), value}, {"password", 1.2345678e30}, {"secret", false}});
    ASSERT_TRUE(Json::accept(redacted(arguments))) << arguments;
  }
}

trajectories::AgentRun run_in(const std::string& prompt, const std::string& command, const std::string& output) {
  const TrainingSample main{
      .messages = {{Role::system, "Primary working directory: /srv/agent/w"},
                   {Role::user, prompt},
                   {Role::assistant, "", {{"c", "Bash", python_json(Json{{"command", command}})}}},
                   {Role::tool, output, {}, "c"}}};
  return {{"3_Add"}, {main, {.messages = {{Role::assistant, output}}}}};
}

TEST(Augment, ChangesPathsAndTheDeviceAlikeEverywhere) {
  const trajectories::AgentRun run = run_in("npu=3，算子描述文件为 /d/b/level1/3_Add.py，输出到 /d/b/o/3_Add/",
                                            "cd /srv/agent/w\n/d/b/run ASCEND_RT_VISIBLE_DEVICES=3",
                                            "/d/b/o /d/bb /x/d/b /usr/bin npu:3 NPU 3 3 /dev/davinci3");
  std::set<std::string> prompts;
  for (int number = 1; number <= 100; ++number) {
    const std::vector<TrainingSample> variant = variant_of(run, number);
    const std::vector<Message>& messages = variant[0].messages;
    const std::string device = messages[1].content.substr(4, 1);
    const size_t start = messages[1].content.find('/');
    const std::string root = messages[1].content.substr(start, messages[1].content.find("/level1") - start);
    const std::string work = messages[0].content.substr(messages[0].content.find('/'));
    ASSERT_NE(device, "3");
    ASSERT_THAT((std::vector{root, work}), testing::Each(Not(testing::AnyOf("/d/b", "/srv/agent/w", root + "/w"))));
    ASSERT_EQ(Json::parse(messages[2].calls[0].arguments)["command"],
              fmt::format("cd {}\n{}/run ASCEND_RT_VISIBLE_DEVICES={}", work, root, device));
    ASSERT_EQ(messages[3].content,
              fmt::format("{0}/o /d/bb /x/d/b /usr/bin npu:3 NPU {1} 3 /dev/davinci{1}", root, device));
    ASSERT_EQ(variant[1].messages[0].content, messages[3].content);
    prompts.insert(messages[1].content);
  }
  EXPECT_EQ(prompts.size(), 100);
}

TEST(Augment, ChangesPyTorchsDeviceOnlyIfThatIsTheHosts) {
  const std::vector<Message> pinned = variant_of(run_in("npu=0", "true", "npu:0"), 1)[0].messages;
  EXPECT_EQ(pinned[3].content, "npu:" + pinned[1].content.substr(4));
  EXPECT_NE(pinned[3].content, "npu:0");
  EXPECT_EQ(variant_of(run_in("any device", "true", "npu:0"), 1)[0].messages[3].content, "npu:0");
}

TEST(Augment, ChangesEverySpellingOfTheDeviceAndNoMeasurement) {
  const std::string spellings =
      "NPU:# NPU ID: # NPU设备#，NPU ID   : # NPU# npu_id=#, on NPU #. NPU \x1b[1m#\x1b[m"
      " - **npu**: # **NPU:** `#` npu: # | npu | # | {\"npu\": #, \\\"npu_id\\\": \"#\"} **NPU 设备**：# NPU **#**";
  const std::string figures = "NPU 0.031 ms npu=0.0123 NPU: 0.5 npu:0.25 NPU 0 ms NPU 0% NPU 0-7 NPU 1,024 NPU设备2个";
  for (const char* prompt : {"npu=0", "NPU ID: 0", "**npu**: 0"}) {
    for (int number = 1; number <= 7; ++number) {
      const std::vector<Message> messages =
          variant_of(run_in(prompt, "true", base::replace_all(spellings, "#", "0") + '\n' + figures), number)[0]
              .messages;
      const std::string device(1, messages[1].content.back());
      EXPECT_NE(device, "0");
      EXPECT_EQ(messages[3].content, base::replace_all(spellings, "#", device) + '\n' + figures);
    }
  }
  EXPECT_EQ(variant_of(run_in("npu=0.5", "true", "NPU 0"), 1)[0].messages[3].content, "NPU 0");
}

TEST(Augment, MovesPathsInColour) {
  const std::string text = "\x1b[1m/srv/agent/w/k.cpp\x1b[m /x\x1b[m/srv/agent projects /projects/-srv-agent-w";
  const std::vector<Message> messages = variant_of(run_in("go", text, text), 1)[0].messages;
  const std::string work = messages[0].content.substr(messages[0].content.find('/'));
  ASSERT_NE(work, "/srv/agent/w");
  EXPECT_EQ(messages[3].content, fmt::format("\x1b[1m{}/k.cpp\x1b[m /x\x1b[m/srv/agent projects /projects/{}", work,
                                             base::replace_all(work, "/", "-")));
  EXPECT_EQ(Json::parse(messages[2].calls[0].arguments)["command"], messages[3].content);
}

TEST(KernelRows, AreToldApartByTheUnitsThatTheyUse) {
  const std::string vector = "AscendC::Adds<half>(y, x, 1.0, n);";
  EXPECT_STREQ(folder_for_kernel(vector + "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2); // Mmad(c, a, b)"),
               "vector_data");
  EXPECT_STREQ(
      folder_for_kernel("Mmad(c, a, b, p); n = Min(a, b); m = std::max(a, b); t.Add(a, b, c); /* Exp(y, x, n) */"),
      "cube_data");
  EXPECT_STREQ(folder_for_kernel("matmul::Matmul<A, B, C> mm;" + vector), "cv_fusion_data");
  EXPECT_EQ(as_answer({{"a.py", "x = '```'"}}), "a.py\n````python\nx = '```'\n````");
}

TEST(Documents, PassagesLoseNothingAndKeepCodeWhole) {
  const std::string code = "```\n# not a heading\n\nmore\n```";
  const std::string first = "# One\n" + std::string(500, 'a') + '\n' + code;
  EXPECT_THAT(daemon::passages_of(first + "\n# Two\n## Three\ntext\n"), ElementsAre(first, "# Two\n## Three\ntext"));
  std::string one_line;
  for (int i = 0; i < 7000; ++i) one_line += i % 5 == 0 ? "a" : "算";
  const std::vector<std::string> passages = daemon::passages_of(one_line);
  EXPECT_EQ(passages.size(), 4);
  EXPECT_EQ(base::join(passages, ""), one_line);
  for (const std::string& passage : passages) EXPECT_EQ(base::printable(passage), passage);
}

TEST(Packing, ReadsWhatEarlierVersionsStored) {
  using namespace std::string_literals;
  EXPECT_EQ(unpack("\x28\xb5\x2f\xfd\x20\x04\x21\x00\x00null"s), "null");
  EXPECT_EQ(
      unpack("\x28\xb5\x2f\xfd\x20\x68\x6d\x00\x00\x08\x31\x03\x00\x2e\x0b\x42\x1b\xdd\xb5\x45\x5a\x41"s),
      R"({"content":[{"content":"","is_error":false,"tool_use_id":"toolu_1","type":"tool_result"}],"role":"user"})");
  EXPECT_THAT(error_of([] { unpack("no frame"); }), HasSubstr("damaged"));
}

using Lines = InFolder;

TEST_F(Lines, ComeBackThroughZstdAndACutFileIsNoticed) {
  std::mt19937 random(9);
  std::vector<std::string> lines(40);
  LineWriter writer(at("a.jsonl.zst"));
  for (std::string& line : lines) {
    line = std::to_string(random()) + std::string(random() % 300'000, 'x') + std::to_string(random());
    writer.add(line);
  }
  writer.close();
  LineReader reader(at("a.jsonl.zst"));
  for (const std::string& line : lines) ASSERT_TRUE(reader.next() == line);
  EXPECT_FALSE(reader.next());

  fs::resize_file(at("a.jsonl.zst"), fs::file_size(at("a.jsonl.zst")) - 2);
  std::string last;
  read_dataset_file(at("a.jsonl.zst"), [&](Record& record) { last = record.findings.at(0).text; });
  EXPECT_THAT(last, HasSubstr("is cut short"));
}

}  // namespace
}  // namespace opsmith::trajectories
