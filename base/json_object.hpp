#pragma once

#include <initializer_list>
#include <optional>
#include <type_traits>
#include <utility>

#include "base/json.hpp"

namespace opsmith::base {

template <typename Value>
struct JsonMember {
  const char* key = nullptr;
  mutable Value value;  // An initializer list is constant, and its values are to be moved.
};

/// For objects that are made by the ten thousand. The library's own braces first make an array of each member, and
/// copy an ordered object's members whenever it grows. The keys must differ.
template <typename Value = OrderedJson>
Value json_object(std::initializer_list<JsonMember<std::type_identity_t<Value>>> members) {
  typename Value::object_t object;
  if constexpr (std::is_same_v<Value, OrderedJson>) {
    object.reserve(members.size());
    for (const auto& member : members) object.emplace_back(member.key, std::move(member.value));
  } else {
    for (const auto& member : members) object.emplace(member.key, std::move(member.value));
  }
  return object;
}

template <typename Value>
OrderedJson or_null(const std::optional<Value>& value) {
  return value ? OrderedJson(*value) : OrderedJson();
}

}  // namespace opsmith::base
