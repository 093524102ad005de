#include "sandbox/emulator/runtime/reports.hpp"

#include <algorithm>
#include <deque>
#include <mutex>

#include "opsmith/device.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"

namespace opsmith::emulator {
namespace {

constexpr size_t max_notes = 12;

struct Note {
  std::string file;
  int line;
  std::string kind;
  std::string text;
};

std::mutex mutex;
std::string first_fault;
std::deque<Note> notes;

bool is_new(const Call& call, std::string_view kind) {
  return notes.size() < max_notes && std::ranges::none_of(
                                         notes,
                                         [&](const Note& note) {
                                           return note.line == call.site.line() && note.kind == kind &&
                                                  note.file == call.site.file();
                                         });
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Span& span) {
  const int64_t count = span.bytes / size_of(span.type);
  return stream << count << ' ' << name_of(span.type) << (count == 1 ? " element (" : " elements (") << span.bytes
                << " bytes)";
}

std::string report(const Call& call, const std::string& where, const std::string& message) {
  return text(call.site.file(), ":", call.site.line(), ": ", call.api, " ", message,
              where.empty() ? "" : " [" + where + "]");
}

void record_fault(const std::string& report) {
  const std::lock_guard lock(mutex);
  if (first_fault.empty()) first_fault = report;
}

bool wants_note(const Call& call, std::string_view kind) {
  const std::lock_guard lock(mutex);
  return is_new(call, kind);
}

void record_note(const Call& call, std::string_view kind, const std::string& where, const std::string& message) {
  const std::lock_guard lock(mutex);
  if (!is_new(call, kind)) return;
  notes.push_back({call.site.file(), call.site.line(), std::string(kind), report(call, where, message)});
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
