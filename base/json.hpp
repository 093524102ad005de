#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

// json.cpp compiles these once, where every unit would again. Only this version is known to allow that.
#if NLOHMANN_JSON_VERSION_MAJOR == 3 && NLOHMANN_JSON_VERSION_MINOR == 11 && NLOHMANN_JSON_VERSION_PATCH == 2
#define OPSMITH_JSON_IS_COMPILED_ONCE
extern template class nlohmann::basic_json<>;
extern template class nlohmann::basic_json<nlohmann::ordered_map>;
#endif

namespace opsmith {
/// Keys are sorted, so equal values have equal text. Use it for all that is parsed.
using Json = nlohmann::json;
/// Keys keep their order. Use it for files that people read.
using OrderedJson = nlohmann::ordered_json;
}  // namespace opsmith

namespace opsmith::base {

inline constexpr int kMaxJsonDepth = 200;

/// Throws an Error that names `what` if the text is not JSON, or nests deeper than kMaxJsonDepth.
Json parse_json(std::string_view text, std::string_view what);

/// Bytes that are not UTF-8 become U+FFFD.
std::string dump(const Json& value, int indent = -1);
std::string dump(const OrderedJson& value, int indent = -1);

/// For values from outside: a missing member, or one of another type, reads as null, empty or zero.
const Json& member(const Json& object, const char* key);
const Json& array_member(const Json& object, const char* key);
std::string text_member(const Json& object, const char* key);
int64_t integer_member(const Json& object, const char* key, int64_t otherwise = 0);

}  // namespace opsmith::base
