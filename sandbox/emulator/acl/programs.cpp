// The aclrtc calls: what they check, and what a program remembers between them.
#include <algorithm>
#include <filesystem>
#include <span>
#include <string_view>

#include "acl/acl_rt_compile.h"
#include "sandbox/emulator/acl/compiler.hpp"

namespace opsmith::emulator {
namespace {

struct Program {
  Sources sources;
  Compilation compilation;

  bool is_compiled() const { return !compilation.binary.empty(); }
};

Program& program_of(aclrtcProg handle) {
  return *static_cast<Program*>(handle);
}

bool stays_inside(const std::filesystem::path& path) {
  return path.is_relative() && path.has_filename() && std::find(path.begin(), path.end(), "..") == path.end();
}

bool means_the_same_to_clang(std::string_view option) {
  return std::ranges::any_of(std::initializer_list<const char*>{"-D", "-U", "-I", "-O", "-g", "-std="},
                             [&](const char* start) { return option.starts_with(start); });
}

aclError check(aclrtcProg handle, const void* argument) {
  if (handle == nullptr) return ACL_ERROR_RTC_INVALID_PROG;
  return argument == nullptr ? ACL_ERROR_RTC_INVALID_INPUT : ACL_SUCCESS;
}

}  // namespace

extern "C" aclError aclrtcCreateProg(aclrtcProg* handle, const char* source, const char* name, int header_count,
                                     const char** headers, const char** header_names) {
  if (handle == nullptr) return ACL_ERROR_RTC_INVALID_PROG;
  if (source == nullptr || header_count < 0 || (header_count > 0 && (headers == nullptr || header_names == nullptr))) {
    return ACL_ERROR_RTC_INVALID_INPUT;
  }
  Sources sources{name == nullptr ? "program.asc" : name, source};
  for (int index = 0; index < header_count; ++index) {
    if (headers[index] == nullptr || header_names[index] == nullptr || !stays_inside(header_names[index])) {
      return ACL_ERROR_RTC_INVALID_INPUT;
    }
    sources.headers[header_names[index]] = headers[index];
  }
  *handle = new Program{std::move(sources)};
  return ACL_SUCCESS;
}

extern "C" aclError aclrtcDestroyProg(aclrtcProg* handle) {
  if (handle == nullptr || *handle == nullptr) return ACL_ERROR_RTC_INVALID_PROG;
  delete &program_of(*handle);
  *handle = nullptr;
  return ACL_SUCCESS;
}

extern "C" aclError aclrtcAddNameExpr(aclrtcProg handle, const char* expression) {
  if (const aclError error = check(handle, expression)) return error;
  if (program_of(handle).is_compiled()) return ACL_ERROR_RTC_NO_NAME_EXPR_AFTER_COMPILATION;
  auto& names = program_of(handle).sources.lowered_names;
  names.emplace(expression, "_Z_expression_" + std::to_string(names.size()));
  return ACL_SUCCESS;
}

extern "C" aclError aclrtcCompileProg(aclrtcProg handle, int option_count, const char** options) {
  if (handle == nullptr) return ACL_ERROR_RTC_INVALID_PROG;
  if (option_count < 0 || (option_count > 0 && options == nullptr)) return ACL_ERROR_RTC_INVALID_INPUT;
  Program& program = program_of(handle);
  std::vector<std::string> flags;
  for (const char* given : std::span(options, option_count)) {
    const std::string option = given == nullptr ? "" : given;
    if (means_the_same_to_clang(option)) {
      flags.push_back(option);
    } else if (option != "--npu-arch=dav-2201") {
      program.compilation = {.log = "the emulator does not take '" + option + "'; its architecture is dav-2201\n"};
      return ACL_ERROR_RTC_INVALID_OPTION;
    }
  }
  try {
    program.compilation = compile(program.sources, flags);
  } catch (const std::exception& failure) {
    program.compilation = {.log = failure.what()};
    return ACL_ERROR_RTC_FAILURE;
  }
  return program.is_compiled() ? ACL_SUCCESS : ACL_ERROR_RTC_COMPILATION;
}

extern "C" aclError aclrtcGetLoweredName(aclrtcProg handle, const char* expression, const char** lowered) {
  if (const aclError error = check(handle, expression)) return error;
  if (lowered == nullptr) return ACL_ERROR_RTC_INVALID_INPUT;
  if (!program_of(handle).is_compiled()) return ACL_ERROR_RTC_NO_LOWERED_NAMES_BEFORE_COMPILATION;
  const auto& names = program_of(handle).sources.lowered_names;
  const auto found = names.find(expression);
  if (found == names.end()) return ACL_ERROR_RTC_NAME_EXPR_NOT_VALID;
  *lowered = found->second.c_str();
  return ACL_SUCCESS;
}

extern "C" aclError aclrtcGetBinDataSize(aclrtcProg handle, size_t* bytes) {
  if (const aclError error = check(handle, bytes)) return error;
  *bytes = program_of(handle).compilation.binary.size();
  return program_of(handle).is_compiled() ? ACL_SUCCESS : ACL_ERROR_RTC_INVALID_PROG;
}

extern "C" aclError aclrtcGetBinData(aclrtcProg handle, char* data) {
  if (const aclError error = check(handle, data)) return error;
  std::ranges::copy(program_of(handle).compilation.binary, data);
  return program_of(handle).is_compiled() ? ACL_SUCCESS : ACL_ERROR_RTC_INVALID_PROG;
}

extern "C" aclError aclrtcGetCompileLogSize(aclrtcProg handle, size_t* bytes) {
  if (const aclError error = check(handle, bytes)) return error;
  *bytes = program_of(handle).compilation.log.size() + 1;
  return ACL_SUCCESS;
}

extern "C" aclError aclrtcGetCompileLog(aclrtcProg handle, char* log) {
  if (const aclError error = check(handle, log)) return error;
  *std::ranges::copy(program_of(handle).compilation.log, log).out = '\0';
  return ACL_SUCCESS;
}

}  // namespace opsmith::emulator
