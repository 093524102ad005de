#include "sandbox/cann/cmake_lists.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace opsmith::sandbox {
namespace {

constexpr std::string_view kDirectLaunch = R"(cmake_minimum_required(VERSION 3.16)
project(candidate)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
include({{ascendc_cmake}})

ascendc_library(kernels STATIC {{kernels}})
ascendc_include_directories(kernels PRIVATE {{includes}})

add_library(product SHARED {{hosts}})
target_include_directories(product PRIVATE {{includes}})
set_property(TARGET product PROPERTY CXX_STANDARD)  # PyTorch's flags name it
target_compile_options(product PRIVATE -w -g0 {{compile}})
target_link_libraries(product PRIVATE kernels {{link}})
set_target_properties(product PROPERTIES PREFIX "" LINKER_LANGUAGE CXX LIBRARY_OUTPUT_DIRECTORY ${CMAKE_SOURCE_DIR})
)";

constexpr std::string_view kOperatorPackage = R"(cmake_minimum_required(VERSION 3.16)
project(candidate)
find_package(ASC REQUIRED CONFIG HINTS {{rules}} ${ASCEND_CANN_PACKAGE_PATH}/compiler/tikcpp/ascendc_kernel_cmake)
set(CMAKE_CXX_STANDARD 17)
include_directories({{includes}})
npu_op_package(customize TYPE RUN CONFIG ENABLE_SOURCE_PACKAGE True ENABLE_BINARY_PACKAGE True)

npu_op_code_gen(SRC {{hosts}} PACKAGE customize OUT_DIR ${ASCEND_AUTOGEN_PATH}
                COMPILE_OPTIONS -std=c++17 {{include_flags}})
file(GLOB aclnn_sources ${ASCEND_AUTOGEN_PATH}/aclnn_*.cpp)
npu_op_library(cust_optiling TILING {{hosts}})
npu_op_library(cust_opapi ACLNN ${aclnn_sources})
npu_op_library(cust_op_proto GRAPH {{hosts}} ${ASCEND_AUTOGEN_PATH}/op_proto.cc)
npu_op_package_add(customize LIBRARY cust_optiling cust_opapi cust_op_proto)

{{kernel_sources}}
npu_op_kernel_library(ascendc_kernels SRC_BASE ${CMAKE_SOURCE_DIR}/kernel/op_kernel TILING_LIBRARY cust_optiling)
npu_op_package_add(customize LIBRARY ascendc_kernels)
)";

/// Each word as one quoted CMake argument, whatever it holds.
std::string cmake_arguments(const std::vector<std::string>& words, std::string_view prefix = "") {
  std::string text;
  for (const std::string& word : words) {
    text.append(" \"").append(prefix);
    for (const char letter : word)
      text += base::contains("\\\"$;", {&letter, 1}) ? std::string{'\\', letter} : std::string{letter};
    text += '"';
  }
  return text;
}

}  // namespace

std::string cmake_lists(const DirectLaunchProject& project) {
  return base::fill_template(kDirectLaunch, {{"ascendc_cmake", cmake_arguments({project.ascendc_cmake})},
                                             {"kernels", cmake_arguments(project.kernels)},
                                             {"includes", cmake_arguments(project.include_folders)},
                                             {"hosts", cmake_arguments(project.hosts)},
                                             {"compile", cmake_arguments(project.compile_flags)},
                                             {"link", cmake_arguments(project.link_flags)}});
}

std::string cmake_lists(const OperatorPackageProject& project) {
  std::string kernel_sources;
  for (const auto& [name, kernel] : project.kernel_by_operator) {
    kernel_sources += fmt::format("npu_op_kernel_sources(ascendc_kernels OP_TYPE{} KERNEL_FILE{})\n",
                                  cmake_arguments({name}), cmake_arguments({kernel.filename()}));
  }
  return base::fill_template(kOperatorPackage, {{"rules", cmake_arguments({project.rules_folder})},
                                                {"hosts", cmake_arguments(project.hosts)},
                                                {"includes", cmake_arguments(project.include_folders)},
                                                {"include_flags", cmake_arguments(project.include_folders, "-I")},
                                                {"kernel_sources", kernel_sources}});
}

}  // namespace opsmith::sandbox
