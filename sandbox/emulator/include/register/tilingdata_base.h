// The macros that declare an operator project's tiling data. The kernel gets a plain struct of the same fields.
#pragma once

#include <cstddef>
#include <cstring>
#include <string>
#include <type_traits>
#include <vector>

#include "kernel_tiling/kernel_tiling.h"

namespace optiling {

class TilingDef {
 public:
  // Writes nothing if the buffer is too small.
  void SaveToBuffer(void* buffer, size_t capacity) const;
  size_t GetDataSize() const;

  // The C++ of the kernel's struct, after that of those nested in it.
  std::string kernel_struct() const;
  const char* struct_name() const { return name_; }

 protected:
  explicit TilingDef(const char* name) : name_(name) {}

  // `count` is 0 for a field that is no array.
  template <typename T>
  bool add_field(const char* name, const char* type, const T* value, size_t count) {
    const ptrdiff_t offset = reinterpret_cast<const char*>(value) - reinterpret_cast<const char*>(this);
    if constexpr (std::is_floating_point_v<T>) {
      type = sizeof(T) == 4 ? "float" : "double";
    } else if constexpr (std::is_same_v<T, bool>) {
      type = "bool";
    } else if constexpr (std::is_integral_v<T>) {
      constexpr const char* names[] = {"uint8_t", "uint16_t", "uint32_t", "uint64_t"};
      type = names[__builtin_ctz(sizeof(T))] + (std::is_signed_v<T> ? 1 : 0);
    }
    add_field({name, type, offset, sizeof(T), alignof(T), count, std::is_base_of_v<TilingDef, T>});
    return true;
  }

 private:
  struct Field {
    const char* name;
    const char* type;
    ptrdiff_t offset;  // from this object, so that a copy's fields are its own
    size_t bytes;
    size_t alignment;
    size_t count;
    bool is_nested;
  };

  void add_field(const Field& field);
  const TilingDef& nested(const Field& field) const;
  // Gives the size. `buffer` may be null.
  size_t lay_out(char* buffer) const;

  const char* name_;
  std::vector<Field> fields_;
};

}  // namespace optiling

namespace opsmith::emulator {
bool register_tiling_data(const char* operator_name, const optiling::TilingDef& example);
}  // namespace opsmith::emulator

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names
#define BEGIN_TILING_DATA_DEF(Name)           \
  class Name : public ::optiling::TilingDef { \
   public:                                    \
    Name() : TilingDef(#Name) {}

#define TILING_DATA_FIELD_DEF(type, name)                                \
 public:                                                                 \
  void set_##name(type value) {                                          \
    opsmith_##name = value;                                              \
  }                                                                      \
  type get_##name() const {                                              \
    return opsmith_##name;                                               \
  }                                                                      \
                                                                         \
 private:                                                                \
  type opsmith_##name{};                                                 \
  bool opsmith_has_##name = add_field(#name, #type, &opsmith_##name, 0); \
                                                                         \
 public:

#define TILING_DATA_FIELD_DEF_ARR(type, count, name)                        \
 public:                                                                    \
  void set_##name(const type* values) {                                     \
    std::memmove(opsmith_##name, values, sizeof opsmith_##name);            \
  }                                                                         \
  type* get_##name() {                                                      \
    return opsmith_##name;                                                  \
  }                                                                         \
                                                                            \
 private:                                                                   \
  type opsmith_##name[count]{};                                             \
  bool opsmith_has_##name = add_field(#name, #type, opsmith_##name, count); \
                                                                            \
 public:

#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) \
  Type name;                                     \
  bool opsmith_has_##name = add_field(#name, #Type, &name, 0);

#define END_TILING_DATA_DEF \
  }                         \
  ;

#define REGISTER_TILING_DATA_CLASS(Operator, Name) \
  static const bool opsmith_tiling_of_##Operator = ::opsmith::emulator::register_tiling_data(#Operator, Name());
// NOLINTEND(bugprone-macro-parentheses)
