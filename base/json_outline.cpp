#include "base/json_outline.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace opsmith::base {
namespace {

Json whole_of(simdjson::dom::element value) {
  if (value.is_string()) return value.get_string().value();
  if (value.type() == simdjson::dom::element_type::DOUBLE) return value.get_double().value();
  return Json::parse(simdjson::minify(value));
}

Json outline_of(simdjson::dom::element item, const std::vector<std::string>& keys) {
  if (!item.is_object()) return whole_of(item);
  Json outline = Json::object();
  for (const auto& [key, value] : simdjson::dom::object(item)) {
    if (std::ranges::find(keys, key) != keys.end()) outline[key] = whole_of(value);
  }
  return outline;
}

/// As `dump` would spell it: with the keys sorted.
void append_dump(std::string& out, simdjson::dom::element value);

void append_dump(std::string& out, std::string_view text) {
  const auto is_plain = [](unsigned char byte) { return byte >= ' ' && byte != '"' && byte != '\\'; };
  std::ranges::all_of(text, is_plain) ? (out += '"').append(text) += '"' : out.append(dump(Json(text)));
}

void append_dump(std::string& out, simdjson::dom::object object) {
  using Member = simdjson::dom::key_value_pair;
  std::vector<Member> sorted;
  sorted.reserve(object.size());
  for (const Member member : object) {
    const auto place = std::ranges::lower_bound(sorted, member.key, {}, &Member::key);
    place != sorted.end() && place->key == member.key ? void(*place = member) : void(sorted.insert(place, member));
  }
  const char* separator = "";
  out += '{';
  for (const auto& [key, value] : sorted) {
    append_dump(out += std::exchange(separator, ","), key);
    append_dump(out += ':', value);
  }
  out += '}';
}

void append_dump(std::string& out, simdjson::dom::element value) {
  if (value.is_object()) return append_dump(out, value.get_object().value());
  if (value.is_string()) return append_dump(out, value.get_string().value());
  if (value.is_null()) return void(out += "null");
  if (value.is_int64()) return void(out += fmt::format_int(value.get_int64().value()).c_str());
  if (!value.is_array()) return void(out += dump(whole_of(value)));
  const char* separator = "";
  out += '[';
  for (const simdjson::dom::element item : simdjson::dom::array(value))
    append_dump(out += std::exchange(separator, ","), item);
  out += ']';
}

void append_items(std::string& out, simdjson::dom::array items, const Json& edited,
                  const std::vector<std::string>& keys) {
  size_t index = 0;
  out += '[';
  for (const simdjson::dom::element item : items) {
    if (index > 0) out += ',';
    const Json& outline = edited.at(index++);
    if (outline == outline_of(item, keys)) {
      append_dump(out, item);
    } else {
      Json whole = whole_of(item);
      whole.update(outline);
      out += dump(whole);
    }
  }
  out += ']';
}

}  // namespace

std::string edit_json_file(const fs::path& file, const JsonOutline& outline, const std::function<void(Json&)>& edit) {
  simdjson::padded_string text;
  simdjson::dom::parser parser;
  simdjson::dom::object object;
  simdjson::dom::array items;
  if (!fs::is_regular_file(file) || simdjson::padded_string::load(file.native()).get(text) != simdjson::SUCCESS ||
      parser.allocate(text.size(), kMaxJsonDepth) != simdjson::SUCCESS ||
      parser.parse(text).get(object) != simdjson::SUCCESS || object[outline.list].get(items) != simdjson::SUCCESS) {
    // These say what is wrong, and take larger numbers.
    Json whole = parse_json(without_bom(read_file(file)), file.native());
    edit(whole);
    return dump(whole);
  }
  Json value{{outline.list, Json::array()}};
  for (const auto& [key, member] : object) {
    if (key != outline.list) value[key] = whole_of(member);
  }
  Json& list = value[outline.list];
  for (const simdjson::dom::element item : items) list.push_back(outline_of(item, outline.keys));
  edit(value);

  std::string out = "{";
  out.reserve(text.size());
  for (const auto& [key, member] : value.items()) {
    out += (out.size() > 1 ? "," : "") + dump(Json(key)) + ':';
    key == outline.list ? append_items(out, items, member, outline.keys) : void(out += dump(member));
  }
  out += '}';
  return out;
}

}  // namespace opsmith::base
