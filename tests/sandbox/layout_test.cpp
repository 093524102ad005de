#include "sandbox/candidates/layout.hpp"

#include "sandbox/judge/verdict.hpp"
#include "tests/support.hpp"

namespace opsmith::sandbox {
namespace {

using testing::IsEmpty;

constexpr const char* kRegisters = "TORCH_LIBRARY_FRAGMENT(npu, m) {}";

std::string objection_to(const Candidate& candidate) {
  return error_of([&] { read_layout(candidate); });
}

TEST(Layouts, AnOperatorProjectIsKnownByItsDeclaration) {
  Candidate project{{"kernel/op_host/add.cpp", "OP_ADD(Add);"},
                    {"kernel/op_kernel/add.cpp", ""},
                    {"kernel/csrc/op.cpp", "PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {}"}};
  const Layout layout = read_layout(project);
  EXPECT_EQ(layout.kind, LayoutKind::operator_project);
  EXPECT_EQ(layout.module, "custom_ops_lib");
  EXPECT_EQ(layout.hosts, std::vector<std::string>{"kernel/csrc/op.cpp"});
  project.erase("kernel/csrc/op.cpp");
  EXPECT_THROW(read_layout(project), Rejection);
}

TEST(Layouts, ABindingMakesEveryOtherTopLevelSourceAKernel) {
  const Layout layout = read_layout({{"kernel/pybind11.cpp", "PYBIND11_MODULE(_ext, m)"},
                                     {"kernel/a.cpp", ""},
                                     {"kernel/old/b.cpp", ""},
                                     {"kernel/catlass/include/gemm/tile.hpp", ""}});
  EXPECT_EQ(layout.kind, LayoutKind::pybind);
  EXPECT_THAT(layout.hosts, ElementsAre("kernel/pybind11.cpp"));
  EXPECT_THAT(layout.kernels, ElementsAre("kernel/a.cpp"));
  EXPECT_THAT(layout.include_folders, ElementsAre("kernel", "kernel/catlass/include"));
}

TEST(Layouts, AnOperatorProjectIncludesItsFoldersOfHeaders) {
  const Layout layout = read_layout({{"kernel/register.cpp", kRegisters},
                                     {"kernel/op_host/a.cpp", ""},
                                     {"kernel/op_kernel/a.cpp", ""},
                                     {"kernel/utils/helper.h", ""}});
  EXPECT_EQ(layout.kind, LayoutKind::torch_ops);
  EXPECT_THAT(layout.hosts, ElementsAre("kernel/op_host/a.cpp", "kernel/register.cpp"));
  EXPECT_THAT(layout.kernels, ElementsAre("kernel/op_kernel/a.cpp"));
  EXPECT_THAT(layout.include_folders, ElementsAre("kernel", "kernel/utils"));
}

TEST(Layouts, AHostFileMayRegisterItsOwnOperator) {
  EXPECT_THAT(read_layout({{"kernel/op_host/a.cpp", kRegisters}, {"kernel/op_kernel/a.cpp", ""}}).hosts,
              ElementsAre("kernel/op_host/a.cpp"));
}

TEST(Layouts, ARegistrationTellsASingleSourceFromRtc) {
  EXPECT_EQ(read_layout({{"kernel/kernel.asc", kRegisters}}).kind, LayoutKind::asc);
  EXPECT_EQ(read_layout({{"kernel/a.asc", "#include \"ops.h\""}, {"kernel/ops.h", kRegisters}}).kind, LayoutKind::asc);
  const Layout layout = read_layout({{"kernel/kernel.asc", "// There is no TORCH_LIBRARY here."}});
  EXPECT_EQ(layout.kind, LayoutKind::rtc);
  EXPECT_THAT(layout.kernels, ElementsAre("kernel/kernel.asc"));
  EXPECT_THAT(layout.hosts, IsEmpty());
}

TEST(Layouts, ARejectionSaysWhatIsMissing) {
  EXPECT_THAT(objection_to({{"kernel/a.cpp", ""}}), HasSubstr("fits no layout"));
  EXPECT_THAT(objection_to({{"kernel/pybind11.cpp", "PYBIND11_MODULE(a, m)"}}), HasSubstr("besides pybind11.cpp"));
  EXPECT_THAT(objection_to({{"kernel/register.cpp", kRegisters}}), HasSubstr("op_kernel/ has no .cpp file"));
  EXPECT_THAT(objection_to({{"kernel/op_kernel/a.cpp", ""}}), HasSubstr("no operator is registered"));
  EXPECT_THAT(objection_to({{"kernel/a.asc", ""}, {"kernel/b.asc", ""}}), HasSubstr("kernel/a.asc, kernel/b.asc"));
  EXPECT_THAT(objection_to({{"kernel/a.asc", ""}}), HasSubstr("kernel/a.asc has no TORCH_LIBRARY"));
  EXPECT_THAT(objection_to({{"kernel/kernel.asc", "PYBIND11_MODULE(a, m)"}}), HasSubstr("has no TORCH_LIBRARY"));
}

}  // namespace
}  // namespace opsmith::sandbox
