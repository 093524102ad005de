#include "trajectories/datasets/fast_json.hpp"

#include "trajectories/samples/python_json.hpp"

namespace opsmith::trajectories::fast {

void append_python_json(std::string& out, Value value) {
  const char* separator = "";
  if (value.is_string()) {
    append_quoted(out, value.get_string().value());
  } else if (value.is_array()) {
    out += '[';
    for (const Value item : simdjson::dom::array(value))
      append_python_json(out += std::exchange(separator, ", "), item);
    out += ']';
  } else if (value.is_object()) {
    out += '{';
    for (const auto& [key, item] : simdjson::dom::object(value)) {
      append_quoted(out += std::exchange(separator, ", "), key);
      append_python_json(out += ": ", item);
    }
    out += '}';
  } else if (value.type() == simdjson::dom::element_type::DOUBLE) {
    out += python_json(value.get_double().value());
  } else {
    out += simdjson::minify(value);
  }
}

}  // namespace opsmith::trajectories::fast
