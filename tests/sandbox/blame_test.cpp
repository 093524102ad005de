// Whose fault it is when a build or a worker ends for want of memory or disk.
#include "base/text.hpp"
#include "sandbox/cann/build_jail.hpp"
#include "sandbox/judge/worker_connection.hpp"
#include "tests/support.hpp"

namespace opsmith::sandbox {
namespace {

using Blame = InFolder;

TEST_F(Blame, ABuildWhoseCompilerLosesItsChildRunsThreeTimesAtMost) {
  const Installation installation = Installation::locate();
  const ExecutionContext execution{installation, at("cache"), {}, make_bubblewrap_jail({installation.keeper()})};
  const Toolkit toolkit{.environment = {{"PATH", "/usr/bin:/bin"}}};
  const auto build = [&](const std::string& signal, int kills, const std::string& source) {
    const fs::path place = at(fmt::format("{}{}-{}", signal, kills, source.size()));
    base::write_file(place / "a.cpp", source);
    base::write_file(
        place / "child",
        fmt::format(R"(echo >> runs; [ $(wc -l < runs) -gt {} ] || kill -{} $$; exec "$@")", kills, signal));
    const Outcome outcome =
        run_build_tool(execution, toolkit, {toolkit.program("g++"), "-wrapper", "sh,child", "-S", "a.cpp"}, place, {});
    return std::pair(outcome.succeeded(), base::read_file(place / "runs").size());
  };
  EXPECT_THAT(build("KILL", 2, "int a;"), testing::Pair(true, 3));
  EXPECT_THAT(build("TERM", 1, "int a;"), testing::Pair(true, 2));
  EXPECT_THAT(build("KILL", 9, "int a;"), testing::Pair(false, 3));
  EXPECT_THAT(build("KILL", 0, "mistake"), testing::Pair(false, 1));
}

/// Its worker opens the device, and then fills its results past a limit of 1 MiB.
class FillingBackend : public Backend {
 public:
  std::string name() const override { return "filling"; }
  std::string soc() const override { return ""; }
  fs::path headers() const override { return {}; }
  void build(const Candidate&, const fs::path&, const std::stop_token&) override {}
  Outcome run_worker(int, const std::string&, const std::vector<std::string>& arguments, Access access,
                     std::chrono::seconds, const std::stop_token&) override {
    std::array<char, 999> request{};
    EXPECT_GT(::read(access.channel, request.data(), request.size()), 0);
    EXPECT_EQ(::write(access.channel, "{}\n", 3), 3);
    EXPECT_GT(::read(access.channel, request.data(), request.size()), 0);
    base::write_file(fs::path(arguments[0]) / "results/0.0.bin", std::string(2 * base::kMiB, 'x'));
    return {Outcome::End::out_of_disk, 1};
  }
};

TEST_F(Blame, AFullDiskIsTheCandidatesFaultUnlessRightOutputsWouldFillIt) {
  const auto blame = [&](size_t expected_bytes) -> std::string {
    FillingBackend backend;
    WorkerConnection connection(std::make_unique<PythonWorker>(backend, 0, "candidate", folder()),
                                std::chrono::seconds(60), {});
    connection.open_device(Language::ascendc);
    base::write_file(at("expected.0.bin"), std::string(expected_bytes, 'x'));
    connection.expect_outputs({{folder(), "expected", {{"uint8"}}}});
    try {
      return base::dump(connection.ask({{"do", "call"}}));
    } catch (const WorkerEnded& ended) {
      return name_of(ended.status()) + ": " + ended.what();
    } catch (const base::Error& failure) {
      return failure.what();
    }
  };
  EXPECT_THAT(blame(100), HasSubstr("CRASH: the process went over its disk limit"));
  EXPECT_THAT(blame(2 * base::kMiB), HasSubstr("has too little room for the outputs"));
}

}  // namespace
}  // namespace opsmith::sandbox
