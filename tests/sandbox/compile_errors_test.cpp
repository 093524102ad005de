#include "sandbox/candidates/compile_errors.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sandbox/candidates/build_steps.hpp"

namespace opsmith::sandbox {
namespace {

std::vector<std::string> errors_shown(const std::string& log) {
  std::vector<std::string> lines = base::split(independent_errors(log), '\n');
  std::erase_if(lines, [](const std::string& line) { return !base::contains(line, "error: "); });
  return lines;
}

TEST(CompileErrors, FollowOnsAndRepeatsAreLeftOut) {
  const std::string log = R"(kernel/a.cpp:3:3: error: no template named 'Tensor'
  Tensor<float> tile = queue.DeQue();
  ^
kernel/a.cpp:3:24: error: use of undeclared identifier 'queue'
  Tensor<float> tile = queue.DeQue();
kernel/a.cpp:4:7: error: use of undeclared identifier 'tile'
  Abs(tile, other, 8);
kernel/a.cpp:5:7: error: use of undeclared identifier 'other'
  Abs(other, other, 8);
kernel/a.cpp:9:7: error: use of undeclared identifier 'other'
  Exp(other, other, 8);
In file included from kernel/a.cpp:1:
ascendc/maths.hpp:7:1: error: static_assert failed for half
kernel/a.cpp:12:3: note: in instantiation of 'Exp<half>' requested here
ascendc/maths.hpp:7:1: error: static_assert failed for int
kernel/a.cpp:12:3: note: in instantiation of 'Exp<int>' requested here
kernel/a.cpp:20:1: error: extraneous closing brace ('}')
kernel/a.cpp:21:1: error: expected unqualified-id
9 errors generated.
kernel/b.cpp: In function 'int run()':
kernel/b.cpp:2:3: error: 'Tensr' was not declared in this scope
    2 |   Tensr out = make();
kernel/b.cpp:3:10: error: 'out' was not declared in this scope
    3 |   return out;
)";
  using testing::StartsWith;
  EXPECT_THAT(errors_shown(log), testing::ElementsAre(StartsWith("kernel/a.cpp:3:3"), StartsWith("kernel/a.cpp:5:"),
                                                      testing::EndsWith("for half"), StartsWith("kernel/a.cpp:20:"),
                                                      StartsWith("kernel/b.cpp:2:")));
  EXPECT_THAT(independent_errors(log), testing::HasSubstr("kernel/a.cpp:5: note: the same is at kernel/a.cpp:9\n"));
  EXPECT_EQ(independent_errors("ld: undefined symbol: add\n"), "ld: undefined symbol: add\n");
}

TEST(CompileErrors, ALongErrorLeavesRoomForTheOthersAndForItsAdvice) {
  std::string log;
  for (int line = 1; line <= 30; ++line) {
    log += fmt::format("kernel/a.cpp:{}:3: error: no matching function for call to 'Add'\n", line);
    for (int note = 0; note < 50; ++note) log += "ascendc/add.hpp:1:1: note: candidate function not viable\n";
    log += fmt::format("kernel/a.cpp:{0}:3: note: advice {0}\n", line);
  }
  const std::string shown = independent_errors(independent_errors(log), 1700);
  EXPECT_LT(shown.size(), 1800);
  EXPECT_THAT(shown, testing::AllOf(testing::HasSubstr("advice 1\n"), testing::HasSubstr("advice 7\n"),
                                    testing::HasSubstr("There are more errors")));
}

TEST(CompileErrors, AMistakeInOneSourceOutweighsALackInAnother) {
  CompileErrors errors;
  const auto status_after = [&](Status status) {
    errors.gather([&] { throw Rejection(status, "refused"); });
    try {
      errors.reject_if_any();
    } catch (const Rejection& rejection) {
      return rejection.status();
    }
    return Status::passed;
  };
  EXPECT_EQ(status_after(Status::unsupported), Status::unsupported);
  EXPECT_EQ(status_after(Status::compile_error), Status::compile_error);
}

TEST(CompileErrors, AKilledChildOfTheCompilerIsNoneUnlessASourceSaysSo) {
  const auto blame = [](const std::string& log) -> std::string {
    try {
      reject_unless_built({.code = 2, .output = "[ 50%] Building\n" + log + "\nmake: *** [all] Error 2\n"}, "it", "/a");
    } catch (const Rejection&) {
      return "candidate";
    } catch (const base::Error&) {
      return "machine";
    }
    return "nobody";
  };
  for (const std::string line :
       {"x86_64-linux-gnu-g++-12: fatal error: Killed signal terminated program cc1plus",
        "g++: internal compiler error: Killed (program cc1plus)", "bisheng: error: unable to execute command: Killed",
        "g++: fatal error: Terminated signal terminated program cc1plus",
        "collect2: fatal error: ld terminated with signal 9 [Killed]",
        "gmake[2]: *** [CMakeFiles/k.dir/build.make:76: a.o] Killed"}) {
    EXPECT_EQ(blame(line), "machine") << line;
    EXPECT_EQ(blame("kernel/a.cpp:1:2: error: #error " + line), "candidate") << line;
    EXPECT_EQ(blame("kernel/a.cpp:1:15: error: static assertion failed: \n" + line), "candidate") << line;
  }
}

}  // namespace
}  // namespace opsmith::sandbox
