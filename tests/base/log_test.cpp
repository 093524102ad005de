#include "base/log.hpp"

#include <thread>

#include "base/text.hpp"
#include "tests/support.hpp"

namespace opsmith::base {
namespace {

class Log : public InFolder {
 protected:
  ~Log() override { open_log({}, LogLevel::error); }

  /// Without their times.
  std::vector<std::string> lines() {
    std::vector<std::string> found = split(trim(read_file(at("a.log"))), '\n');
    for (std::string& line : found) line.erase(0, sizeof "2026-01-01 00:00:00.000");
    return found;
  }
};

TEST_F(Log, EachLineNamesWhatItsThreadIsWorkingOn) {
  open_log(at("a.log"), LogLevel::info, "night");
  {
    const LogScope attempt({.op = "3_Add", .attempt = 7});
    std::jthread([] { log(LogLevel::warn, "elsewhere"); }).join();
    const LogScope device(0);
    log(LogLevel::debug, "too fine");
    log(LogLevel::info, "{}", "one\ntwo {}");
  }
  log(LogLevel::error, "after");
  EXPECT_THAT(lines(), testing::ElementsAre("warn  campaign=night operator=- attempt=- card=- elsewhere",
                                            "info  campaign=night operator=3_Add attempt=7 card=0 one | two {}",
                                            "error campaign=night operator=- attempt=- card=- after"));
}

TEST_F(Log, NoKeyIsWrittenEvenWhereALineIsCut) {
  open_log(at("a.log"), LogLevel::debug);
  hide_from_log("plain-words-as-a-key");
  for (size_t before = 1900; before < 2100; ++before)
    log(LogLevel::debug, "{}plain-words-as-a-key{}", std::string(before, '.'), std::string(4000, '.'));
  log(LogLevel::info, "with sk-ant-api03-{}", "Zq8XvB2mK9pL4wR7tY1nC6dF3hJ5sA0e");
  const std::string written = read_file(at("a.log"));
  for (const char* part : {"plain-", "-a-key", "Zq8XvB2m"}) EXPECT_FALSE(contains(written, part)) << part;
  EXPECT_EQ(lines().size(), 201);
}

TEST_F(Log, AFileIsRotatedAndThreeOldOnesAreKept) {
  for (int line = 0; line < 11; ++line) append_rotating(at("a.log"), std::to_string(line), 4);
  EXPECT_EQ(read_file(at("a.log")), "10\n");
  EXPECT_EQ(read_file(at("a.1.log")), "8\n9\n");
  EXPECT_EQ(read_file(at("a.3.log")), "4\n5\n");
  EXPECT_FALSE(fs::exists(at("a.4.log")));
}

}  // namespace
}  // namespace opsmith::base
