#include "base/json.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#ifdef OPSMITH_JSON_IS_COMPILED_ONCE
template class nlohmann::basic_json<>;
template class nlohmann::basic_json<nlohmann::ordered_map>;
#endif

namespace opsmith::base {
namespace {

// The parser needs no stack, but copying or printing a deep value would overflow ours.
bool nests_too_deep(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (letter == '\\') ++i;
    } else if (letter == '[' || letter == '{') {
      if (++depth > kMaxJsonDepth) return true;
    } else if (letter == ']' || letter == '}') {
      --depth;
    }
  }
  return false;
}

}  // namespace

Json parse_json(std::string_view text, std::string_view what) {
  if (nests_too_deep(text)) throw Error("{} nests deeper than {} levels", what, kMaxJsonDepth);
  try {
    return Json::parse(text);
  } catch (const Json::exception& failure) {
    // The rest of the parser's message quotes the text, which may hold a key.
    const std::string_view reason = failure.what();
    const size_t start = reason.find("] ") + 2;
    throw Error("{} is not valid JSON: {}", what, headline(reason.substr(start, reason.find("; last read") - start)));
  }
}

std::string dump(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string dump(const OrderedJson& value, int indent) {
  return value.dump(indent, ' ', false, OrderedJson::error_handler_t::replace);
}

const Json& member(const Json& object, const char* key) {
  static const Json kNull;
  const auto found = object.find(key);
  return found != object.end() ? *found : kNull;
}

const Json& array_member(const Json& object, const char* key) {
  static const Json kEmpty = Json::array();
  const Json& value = member(object, key);
  return value.is_array() ? value : kEmpty;
}

std::string text_member(const Json& object, const char* key) {
  const Json& value = member(object, key);
  return value.is_string() ? value.get<std::string>() : "";
}

int64_t integer_member(const Json& object, const char* key, int64_t otherwise) {
  const Json& value = member(object, key);
  return value.is_number_integer() ? value.get<int64_t>() : otherwise;
}

}  // namespace opsmith::base
