#include "sandbox/emulator/launch_rewrite.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

namespace opsmith::sandbox {
namespace {

std::string call_of(const std::string& kernel, const std::string& configuration) {
  return "opsmith::emulator::launch([&](auto&... opsmith_arguments) { " + kernel + "(opsmith_arguments...); }, " +
         configuration + ")";
}

std::vector<std::string> kernels() {
  return {"add",
          "ns::add",
          "::ns::inner::add",
          "add<float>",
          "add<Pair<int, half>>",
          "add<(N > 2), 3> ",
          "Ops<T>::template add<U>",
          "add_##type",
          "NAME(add, fp16)",
          "(add<T>)",
          "add /* <<< */\n",
          "add \\\n"};
}

std::vector<std::string> configurations() {
  return {"8, nullptr, stream", "n >> 1, nullptr, s", "f(g<A<B<C>>>(n)), 0, p->s", "1'000,\n nullptr, s",
          "n, 0, stream_of<T>"};
}

std::vector<std::string> inert_texts() {
  return {"// k<<<1, 0, s>>>(x);\n",
          "// continued \\\n k<<<1, 0, s>>>(x);\n",
          "/* k<<<1, 0, s>>>(x); */",
          "f(\"k<<<1, 0, s>>>(x) \\\" k<<<1>>>(x)\");",
          "f(R\"x(\" )\" k<<<1, 0, s>>>(x))x\");",
          "char c = '\"';",
          "int n = 1'000 << 2;",
          "friend S& operator<<<T>(S&, A<B<C<T>>> x);",
          "A<B<C<int>>> nested;"};
}

TEST(LaunchRewrite, KeepsWhatPrecedesTheKernelOutsideTheCall) {
  for (const std::string before :
       {"", "if (a > b) ", "else ", "return ", "#define GO ", "#define GO(type) ", "case 1: ", "#endif\n"}) {
    for (const std::string& kernel : kernels()) {
      EXPECT_EQ(rewrite_launches(before + kernel + "<<<1, 0, s>>>(x);"), before + call_of(kernel, "1, 0, s") + "(x);");
    }
  }
}

TEST(LaunchRewrite, LeavesMalformedLaunchesToTheCompiler) {
  for (const char* source : {"k<<<1, 0, s>>(x);", "<<<1>>>(x)", "k<<<", "k<<<1); a>>>(x)",
                             "<<<<<<< HEAD\n>>>>>>> main\n", "\"k<<<1>>>(x)"}) {
    EXPECT_EQ(rewrite_launches(source), source);
  }
}

TEST(LaunchRewrite, RewritesExactlyTheLaunchesOfRandomPrograms) {
  std::mt19937 random(1);
  const auto pick = [&](const std::vector<std::string>& choices) { return choices[random() % choices.size()]; };
  for (int program = 0; program < 500; ++program) {
    std::string source;
    std::string expected;
    for (int statement = 0; statement < 6; ++statement) {
      const std::string inert = pick(inert_texts());
      const std::string kernel = pick(kernels());
      const std::string configuration = pick(configurations());
      source += inert + kernel + "<<<" + configuration + ">>>(x, y);";
      expected += inert + call_of(kernel, configuration) + "(x, y);";
    }
    ASSERT_EQ(rewrite_launches(source), expected);
  }
}

TEST(LaunchRewrite, KeepsTheLineCountOfArbitraryBytes) {
  const std::vector<std::string> pieces{"<<<", ">>>", "<",  ">", "(",   ")",  "k",  "::", "##",
                                        "\n",  "\\",  "\"", "'", "R\"", "/*", "*/", "//", "template "};
  std::mt19937 random(2);
  for (int round = 0; round < 20000; ++round) {
    std::string source;
    for (auto length = random() % 40; length > 0; --length) {
      source += random() % 8 == 0 ? std::string(1, static_cast<char>(random())) : pieces[random() % pieces.size()];
    }
    const std::string result = rewrite_launches(source);
    ASSERT_EQ(std::ranges::count(result, '\n'), std::ranges::count(source, '\n')) << source;
  }
}

}  // namespace
}  // namespace opsmith::sandbox
