#include "trajectories/wire/provider_fields.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "trajectories/wire/openai_request.hpp"

namespace opsmith::trajectories {
namespace {

using base::member;
using base::text_member;

bool is_blank(const Json& value) {
  // NOLINTNEXTLINE(readability-container-size-empty): empty() is false for every JSON string.
  return value.empty() || value == "";
}

/// In a list such as `reasoning_details`, an entry comes in pieces until it is signed.
bool continues_entry(const Json& piece, const Json& entry) {
  return piece.is_object() && entry.is_object() && member(piece, "type") == member(entry, "type") &&
         member(piece, "index") == member(entry, "index") && is_blank(member(entry, "signature")) &&
         !entry.contains("data");
}

void add_field_piece(const Json& piece, Json& whole) {
  if (piece.is_object() && whole.is_object()) {
    for (const auto& [name, value] : piece.items()) {
      const bool holds_words = name == "text" || name == "summary" || name == "thinking";
      if (holds_words && value.is_string() && whole[name].is_string()) {
        whole[name].get_ref<std::string&>() += value.get_ref<const std::string&>();
      } else if (!is_blank(value)) {
        add_field_piece(value, whole[name]);
      }
    }
  } else if (piece.is_array() && whole.is_array()) {
    if (piece == whole && !piece.empty() && !continues_entry(piece.front(), whole.back())) return;
    for (const Json& entry : piece)
      !whole.empty() && continues_entry(entry, whole.back()) ? add_field_piece(entry, whole.back())
                                                             : whole.push_back(entry);
  } else if (piece.is_string() && whole.is_string() && piece != whole) {
    whole.get_ref<std::string&>() += piece.get_ref<const std::string&>();
  } else {
    whole = piece;
  }
}

void gather_others(const Json& piece, std::initializer_list<std::string_view> known, Json& fields) {
  if (!piece.is_object()) return;
  for (const auto& [name, value] : piece.items()) {
    if (std::ranges::count(known, name) == 0 && !is_blank(value)) add_field_piece(value, fields[name]);
  }
}

}  // namespace

// Not every member: servers also add some, such as token ids, that they would refuse to take back.
void gather_message_fields(const Json& piece, Json& fields) {
  static const RE2 kWantedBack("reason|thought|think|signature|encrypted|^extra_|^provider_");
  if (!piece.is_object()) return;
  for (const auto& [name, value] : piece.items()) {
    if (name == "content" || is_blank(value)) continue;
    const bool is_plain_reasoning = value.is_string() && std::ranges::count(kReasoningFields, name) > 0;
    if (!is_plain_reasoning && RE2::PartialMatch(name, kWantedBack)) add_field_piece(value, fields[name]);
  }
}

void gather_call_fields(const Json& piece, Json& fields) {
  gather_others(piece, {"id", "index", "type", "function"}, fields);
  Json of_function = member(fields, "function");
  gather_others(member(piece, "function"), {"name", "arguments"}, of_function);
  if (!of_function.is_null()) fields["function"] = std::move(of_function);
}

Json provider_fields_block(const Json& of_message, const Json& of_calls) {
  return {{"type", "redacted_thinking"},
          {"data", std::string(kReasoningSignature) + base::dump(Json{{"message", of_message}, {"calls", of_calls}})}};
}

void restore_provider_fields(const Json& block, Json& message) {
  const std::string data = text_member(block, "data");
  if (!data.starts_with(kReasoningSignature)) return;
  const Json fields = base::parse_json(data.substr(kReasoningSignature.size()), "a provider's own fields");
  const auto restore = [](const Json& own, Json& holder) {
    if (own.is_object() && holder.is_object()) holder.merge_patch(own);
  };
  if (message.contains("tool_calls")) {
    for (Json& call : message["tool_calls"])
      restore(member(member(fields, "calls"), text_member(call, "id").c_str()), call);
  }
  restore(member(fields, "message"), message);
}

}  // namespace opsmith::trajectories
