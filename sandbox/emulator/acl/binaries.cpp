// A device binary is a shared library that libacl_rtc built, and a function handle is one of its KernelEntry symbols.
#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <vector>

#include "opsmith/device.hpp"
#include "opsmith/kernel_entry.hpp"
#include "sandbox/emulator/acl/errors.hpp"
#include "sandbox/emulator/acl/scratch_folder.hpp"

namespace opsmith::emulator {
namespace {

std::mutex mutex;
std::map<aclrtBinHandle, std::set<aclrtFuncHandle>> functions_by_binary;

aclError refuse(std::string reason) {
  return fail(ACL_ERROR_RT_PARAM_INVALID, std::move(reason));
}

bool is_valid(const aclrtBinaryLoadOption& option) {
  if (option.type != ACL_RT_BINARY_LOAD_OPT_MAGIC) return option.type == ACL_RT_BINARY_LOAD_OPT_LAZY_LOAD;
  return option.value.magic == ACL_RT_BINARY_MAGIC_ELF_AICORE ||
         option.value.magic == ACL_RT_BINARY_MAGIC_ELF_VECTOR_CORE ||
         option.value.magic == ACL_RT_BINARY_MAGIC_ELF_CUBE_CORE;
}

const KernelEntry* find_entry(aclrtFuncHandle function) {
  const std::lock_guard lock(mutex);
  const bool is_loaded =
      std::ranges::any_of(functions_by_binary, [&](const auto& binary) { return binary.second.contains(function); });
  return is_loaded ? static_cast<const KernelEntry*>(function) : nullptr;
}

}  // namespace

extern "C" aclError aclrtBinaryLoadFromData(const void* data, size_t bytes, const aclrtBinaryLoadOptions* options,
                                            aclrtBinHandle* binary) {
  if (data == nullptr || binary == nullptr) return refuse("the data or the pointer for the handle is null");
  if (options != nullptr && !std::ranges::all_of(std::span(options->options, options->numOpt), is_valid)) {
    return refuse("a load option has an unknown type or magic");
  }
  try {
    const ScratchFolder folder;
    *binary = dlopen(folder.write("binary.so", {static_cast<const char*>(data), bytes}).c_str(), RTLD_NOW);
  } catch (const std::exception& failure) {
    return fail(ACL_ERROR_BAD_ALLOC, failure.what());
  }
  if (*binary == nullptr) return refuse(std::string("the data is no binary of the emulator's: ") + dlerror());
  const std::lock_guard lock(mutex);
  functions_by_binary[*binary];
  return ACL_SUCCESS;
}

extern "C" aclError aclrtBinaryGetFunction(aclrtBinHandle binary, const char* name, aclrtFuncHandle* function) {
  const std::lock_guard lock(mutex);
  const auto found = functions_by_binary.find(binary);
  if (found == functions_by_binary.end()) return refuse("the binary is not loaded");
  if (name == nullptr || function == nullptr) return refuse("the name or the pointer for the handle is null");
  *function = dlsym(binary, (entry_prefix + std::string(name)).c_str());
  if (*function == nullptr) return refuse(std::string("the binary has no extern \"C\" kernel named ") + name);
  found->second.insert(*function);
  return ACL_SUCCESS;
}

extern "C" aclError aclrtBinaryUnLoad(aclrtBinHandle binary) {
  const std::lock_guard lock(mutex);
  if (functions_by_binary.erase(binary) == 0) return refuse("the binary is not loaded");
  dlclose(binary);
  return ACL_SUCCESS;
}

extern "C" aclError aclrtLaunchKernelWithArgsArray(aclrtFuncHandle function, uint32_t blocks, aclrtStream /*stream*/,
                                                   aclrtLaunchKernelCfg* /*configuration*/, void** arguments) {
  const KernelEntry* entry = find_entry(function);
  if (entry == nullptr) return refuse("the function is in no loaded binary");
  for (size_t index = 0; index < entry->parameter_count; ++index) {
    if (arguments == nullptr || arguments[index] == nullptr) {
      return refuse("the kernel takes " + std::to_string(entry->parameter_count) + " arguments, but got " +
                    std::to_string(index));
    }
  }
  entry->launch(blocks, arguments);
  return ACL_SUCCESS;
}

extern "C" aclError aclrtLaunchKernelWithHostArgs(aclrtFuncHandle function, uint32_t blocks, aclrtStream /*stream*/,
                                                  aclrtLaunchKernelCfg* /*configuration*/, void* arguments,
                                                  size_t bytes, aclrtPlaceHolderInfo* placeholders,
                                                  size_t placeholder_count) {
  const KernelEntry* entry = find_entry(function);
  if (entry == nullptr) return refuse("the function is in no loaded binary");
  if (arguments == nullptr || bytes == 0) return refuse("there is no buffer of arguments");
  std::vector<char> packed(static_cast<char*>(arguments), static_cast<char*>(arguments) + bytes);

  std::unique_ptr<void, decltype(&opsmith_device_free)> on_device(nullptr, opsmith_device_free);
  if (placeholder_count > 0) {
    on_device.reset(opsmith_device_allocate(bytes));
    const aclError error = aclrtMemcpy(on_device.get(), bytes, arguments, bytes, ACL_MEMCPY_HOST_TO_DEVICE);
    if (error != ACL_SUCCESS) return error;
  }
  for (const aclrtPlaceHolderInfo& placeholder : std::span(placeholders, placeholder_count)) {
    if (placeholder.addrOffset + sizeof(uintptr_t) > bytes || placeholder.dataOffset >= bytes) {
      return refuse("a placeholder lies outside the buffer of arguments");
    }
    const uintptr_t address = reinterpret_cast<uintptr_t>(on_device.get()) + placeholder.dataOffset;
    std::memcpy(&packed[placeholder.addrOffset], &address, sizeof(address));
  }

  std::vector<void*> values;
  size_t end = 0;
  for (const ParameterShape& parameter : std::span(entry->parameters, entry->parameter_count)) {
    const size_t start = (end + parameter.alignment - 1) / parameter.alignment * parameter.alignment;
    end = start + parameter.bytes;
    if (end > bytes) {
      return refuse("the kernel's argument " + std::to_string(values.size() + 1) + " ends at byte " +
                    std::to_string(end) + ", but the buffer has " + std::to_string(bytes));
    }
    values.push_back(&packed[start]);
  }
  entry->launch(blocks, values.data());
  return ACL_SUCCESS;
}

}  // namespace opsmith::emulator
