#pragma once

#include <c10/util/Exception.h>

#include "acl/acl.h"

#define NPU_CHECK_ERROR(call, ...)                                                         \
  do {                                                                                     \
    const aclError opsmith_error = (call);                                                 \
    TORCH_CHECK(opsmith_error == ACL_SUCCESS, #call " failed with error ", opsmith_error); \
  } while (false)

// On a card these add a code to the end of a message.
#define OPS_ERROR(code) ""
#define PTA_ERROR(code) ""
