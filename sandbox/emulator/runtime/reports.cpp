#include "sandbox/emulator/runtime/reports.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <mutex>

#include "opsmith/device.hpp"
#include "sandbox/emulator/runtime/controls.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"

namespace opsmith::emulator {
namespace {

constexpr size_t max_notes = 12;
constexpr std::array<std::string_view, 3> concern_names{"notes", "warnings", "hazards"};
constexpr const char* hazard_words = "This can pass here and fail on the chip";

struct Note {
  std::string file;
  int line;
  std::string kind;
  std::string text;
  uint64_t launch;

  bool is_about(const Call& call, std::string_view other_kind) const {
    return line == call.site.line() && kind == other_kind && file == call.site.file();
  }
};

std::mutex mutex;
std::string first_fault;
std::array<std::deque<Note>, concern_names.size()> notes_by_concern;  // oldest first

bool is_new(const Call& call, Concern concern, std::string_view kind) {
  const std::deque<Note>& notes = notes_by_concern[static_cast<size_t>(concern)];
  const uint64_t launch = opsmith_device_launches();
  if (notes.size() == max_notes && notes.front().launch == launch) return false;
  return std::ranges::none_of(notes,
                              [&](const Note& note) { return note.launch == launch && note.is_about(call, kind); });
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
  std::deque<Note>& notes = notes_by_concern[static_cast<size_t>(concern)];
  std::erase_if(notes, [&](const Note& note) { return note.is_about(call, kind); });
  if (notes.size() == max_notes) notes.pop_front();
  notes.push_back(
      {call.site.file(), call.site.line(), std::string(kind), report(call, where, said), opsmith_device_launches()});
}

extern "C" const char* opsmith_device_fault() {
  const std::lock_guard lock(mutex);
  return first_fault.empty() ? nullptr : first_fault.c_str();
}

extern "C" void opsmith_device_reset() {
  if (are_controls_locked()) return;
  const std::lock_guard lock(mutex);
  first_fault.clear();
  notes_by_concern = {};
}

extern "C" const char* opsmith_device_report(const char* concern, uint64_t launches, size_t index) {
  static thread_local std::string copy;
  const auto* const name = std::ranges::find(concern_names, concern);
  if (name == concern_names.end()) return nullptr;
  const std::lock_guard lock(mutex);
  for (const Note& note : notes_by_concern[name - concern_names.begin()]) {
    if (note.launch > launches && index-- == 0) return (copy = note.text).c_str();
  }
  return nullptr;
}

}  // namespace opsmith::emulator
