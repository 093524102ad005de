#include "sandbox/emulator/kernel_search.hpp"

#include "sandbox/emulator/launch_rewrite.hpp"
#include "sandbox/emulator/launch_stubs.hpp"
#include "tests/support.hpp"

namespace opsmith::sandbox {
namespace {

TEST(KernelSearch, FindsDefinitionsWithTheirScopeAndLinkage) {
  std::vector<std::string> found;
  for (const KernelDefinition& kernel : find_kernels(R"(
      #define MAKE(name) \
        __global__ void name() {}
      // __global__ void commented() {}
      __global__ void declared(int);
      template <typename T> __global__ void generic(T) { if (true) {} }
      extern "C" __global__ __mix__(1, 2) void plain(void) {}
      namespace a::b { namespace { __global__ void __attribute__((used)) nested() {} } }
      extern "C" { __global__ void in_block() {} }
      __global__ void last() {})")) {
    found.push_back(kernel.scope + kernel.name + (kernel.has_c_linkage ? " C" : ""));
    EXPECT_TRUE(kernel.parameters.empty());
  }
  EXPECT_THAT(found, ElementsAre("::plain C", "::a::b::nested", "::in_block C", "::last"));
}

TEST(LaunchStubs, TakeScalarsByValueAndAllElseByAddress) {
  const KernelDefinition kernel =
      find_kernels(
          "__global__ void k(GM_ADDR x, const unsigned int n, Pair<int, int> t, __gm__ float* y, std::int64_t) {}")
          .at(0);
  EXPECT_EQ(launch_header_name(kernel), "aclrtlaunch_k.h");
  EXPECT_THAT(launch_header(kernel),
              HasSubstr("aclrtlaunch_k(uint32_t blocks, void* stream, void* argument1, unsigned int "
                        "argument2, void* argument3, void* argument4, int64_t argument5);"));
  EXPECT_THAT(launch_stub(kernel), HasSubstr("{&argument1, &argument2, argument3, &argument4, &argument5, nullptr}"));
}

TEST(TaskQualifiers, DeclareTheTypeInADefinitionOnly) {
  EXPECT_EQ(rewrite_launches("__cube__ void a(); __mix__(1, 2) void b() {}"),
            "__cube__ void a(); __mix__(1, 2) void b() { ::opsmith::emulator::declare_task_type({1, 2});}");
}

TEST(TaskQualifiers, InAMacroLeaveTheNextFunctionAlone) {
  const std::string source = "#define KERNEL __global__ __vector__\nint host() { return 0; }";
  EXPECT_EQ(rewrite_launches(source), source);
}

}  // namespace
}  // namespace opsmith::sandbox
