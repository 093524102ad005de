#include "sandbox/judge/compiler_macros.hpp"

#include "sandbox/candidates/forbidden.hpp"
#include "tests/support.hpp"

namespace opsmith::sandbox {
namespace {

Candidate with_kernel_header(const std::string& header) {
  return {{"kernel/pybind11.cpp", "#ifdef __GNUC__\nPYBIND11_MODULE(_ext, m) {}\n#endif"},
          {"kernel/a.cpp", "#include \"a.h\""},
          {"kernel/a.h", header}};
}

TEST(CompilerMacros, AConditionThatTellsTheEmulatorFromACardIsAHazard) {
  for (const auto& [header, name] :
       {std::pair{"\n#ifdef __x86_64__", "__x86_64__"},
        {"\n  # if 1 && \\\n !defined(__CCE__)", "__CCE__"},
        {"#if 0\n#elif __has_include(<hccl.h>)", "__has_include"},
        {"#define OLD (VERSION < 15)\n#if OLD\n#define VERSION __clang_major__", "__clang_major__"},
        {"\n#ifndef ASCENDC_DUMP", "ASCENDC_DUMP"}}) {
    EXPECT_THAT(find_compiler_tests(with_kernel_header(header)),
                ElementsAre(HasSubstr(std::string("kernel/a.h:2: this condition tests ") + name)));
  }
}

TEST(CompilerMacros, GuardsSwitchesAndTheChipsOwnMacrosAreNone) {
  EXPECT_THAT(find_compiler_tests(with_kernel_header(R"(#ifndef __A_H__
#define __A_H__
#if defined(__CCE_AICORE__) && __NPU_ARCH__ == 2201 && !defined(__CCE_KT_TEST__) // not __x86_64__
#elif defined(__DAV_C220_CUBE__) || defined(__DAV_C310__) || defined(ASCENDC_CPU_DEBUG) || USE_DOUBLE_BUFFER
#ifdef __cplusplus)")),
              testing::IsEmpty());
}

TEST(CompilerMacros, TheEmulatorsOwnAreRefused) {
  EXPECT_THAT(
      error_of([] { reject_forbidden_names(with_kernel_header("#ifndef OPSMITH_DEVICE_CHECK"), Language::ascendc); }),
      HasSubstr("kernel/a.h:1: OPSMITH_DEVICE_CHECK is not allowed"));
}

}  // namespace
}  // namespace opsmith::sandbox
