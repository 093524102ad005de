#include "sandbox/emulator/runtime/reports.hpp"

#include <algorithm>
#include <deque>
#include <mutex>

#include "opsmith/device.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"

namespace opsmith::emulator {
namespace {

constexpr size_t max_notes = 8;

struct Note {
  std::string file;
  int line;
  std::string text;
};

std::mutex mutex;
std::string first_fault;
std::deque<Note> notes;

std::string prefix(const Call& call) {
  return text(call.site.file(), ":", call.site.line(), ": ", call.api, " ");
}

}  // namespace

std::string describe_span(DType type, int64_t bytes) {
  const int64_t count = bytes / size_of(type);
  return text(count, " ", name_of(type), count == 1 ? " element (" : " elements (", bytes, " bytes)");
}

void record_fault(const Call& call, const std::string& where, const std::string& message) {
  const std::lock_guard lock(mutex);
  if (first_fault.empty()) first_fault = prefix(call) + message + (where.empty() ? "" : " [" + where + "]");
}

bool wants_note(const Call& call) {
  const std::lock_guard lock(mutex);
  return notes.size() < max_notes &&
         std::ranges::none_of(
             notes, [&](const Note& note) { return note.line == call.site.line() && note.file == call.site.file(); });
}

void record_note(const Call& call, const std::string& message) {
  const std::lock_guard lock(mutex);
  notes.push_back({call.site.file(), call.site.line(), prefix(call) + message});
}

extern "C" const char* opsmith_device_fault() {
  const std::lock_guard lock(mutex);
  return first_fault.empty() ? nullptr : first_fault.c_str();
}

extern "C" void opsmith_device_reset() {
  const std::lock_guard lock(mutex);
  first_fault.clear();
  notes.clear();
}

extern "C" const char* opsmith_device_take_note() {
  static thread_local std::string taken;
  const std::lock_guard lock(mutex);
  if (notes.empty()) return nullptr;
  taken = std::move(notes.front().text);
  notes.pop_front();
  return taken.c_str();
}

}  // namespace opsmith::emulator
