// Runtime compilation. Link with libacl_rtc, which runs clang: the one that OPSMITH_CLANG names, or else clang++.
#pragma once

#include "acl/acl.h"

using aclrtcProg = void*;

constexpr aclError ACL_ERROR_RTC_INVALID_PROG = 176000;
constexpr aclError ACL_ERROR_RTC_INVALID_INPUT = 176001;
constexpr aclError ACL_ERROR_RTC_INVALID_OPTION = 176002;
constexpr aclError ACL_ERROR_RTC_COMPILATION = 176003;
constexpr aclError ACL_ERROR_RTC_NO_NAME_EXPR_AFTER_COMPILATION = 176005;
constexpr aclError ACL_ERROR_RTC_NO_LOWERED_NAMES_BEFORE_COMPILATION = 176006;
constexpr aclError ACL_ERROR_RTC_NAME_EXPR_NOT_VALID = 176007;
constexpr aclError ACL_ERROR_RTC_FAILURE = 576000;

extern "C" {
aclError aclrtcCreateProg(aclrtcProg* program, const char* source, const char* name, int header_count,
                          const char** headers, const char** header_names);
aclError aclrtcDestroyProg(aclrtcProg* program);
// Exports a template kernel, such as "Kernel::add<float>". It must come before the compilation.
aclError aclrtcAddNameExpr(aclrtcProg program, const char* expression);
aclError aclrtcCompileProg(aclrtcProg program, int option_count, const char** options);
// The name to give aclrtBinaryGetFunction. It lives as long as the program.
aclError aclrtcGetLoweredName(aclrtcProg program, const char* expression, const char** lowered);
aclError aclrtcGetBinDataSize(aclrtcProg program, size_t* bytes);
aclError aclrtcGetBinData(aclrtcProg program, char* data);
// The size counts the terminating zero.
aclError aclrtcGetCompileLogSize(aclrtcProg program, size_t* bytes);
aclError aclrtcGetCompileLog(aclrtcProg program, char* log);
}
