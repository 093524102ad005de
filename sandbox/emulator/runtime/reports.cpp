#include "sandbox/emulator/runtime/reports.hpp"

#include <algorithm>
#include <deque>
#include <mutex>

#include "opsmith/device.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"

namespace opsmith::emulator {
namespace {

constexpr ptrdiff_t max_notes = 12;
// The judge knows a hazard by these words, and shows it even on a pass.
constexpr const char* hazard_words = "This can pass here and fail on the chip";

struct Note {
  std::string file;
  int line;
  Concern concern;
  std::string kind;
  std::string text;
};

std::mutex mutex;
std::string first_fault;
std::deque<Note> notes;

bool is_new(const Call& call, Concern concern, std::string_view kind) {
  const auto is_same = [&](const Note& note) {
    return note.line == call.site.line() && note.kind == kind && note.file == call.site.file();
  };
  return std::ranges::count(notes, concern, &Note::concern) < max_notes && std::ranges::none_of(notes, is_same);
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

bool wants_note(const Call& call, Concern concern, std::string_view kind) {
  const std::lock_guard lock(mutex);
  return is_new(call, concern, kind);
}

void record_note(const Call& call, Concern concern, std::string_view kind, const std::string& where,
                 const std::string& message) {
  const std::lock_guard lock(mutex);
  if (!is_new(call, concern, kind)) return;
  const std::string said = concern == Concern::hazard ? text(message, ". ", hazard_words) : message;
  notes.push_back({call.site.file(), call.site.line(), concern, std::string(kind), report(call, where, said)});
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
