#include "sandbox/compare/pointers.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/json.hpp"
#include "sandbox/compare/rules.hpp"
#include "sandbox/compare/wrong_elements.hpp"

namespace opsmith::sandbox {
namespace {

/// Compares integers as they are, since a double cannot hold every int64.
class ExactValues {
 public:
  ExactValues(std::string_view dtype, Bytes bytes)
      : integers_(find_integer_type(dtype)), numbers_(dtype, bytes), bytes_(bytes) {}

  size_t size() const { return numbers_.size(); }
  double at(size_t index) const { return numbers_.at(index); }
  bool equals(size_t index, const ExactValues& other, size_t its_index) const {
    if (integers_ == nullptr || other.integers_ == nullptr) return same_special_value(at(index), other.at(its_index));
    return integers_->at(bytes_, index) == other.integers_->at(other.bytes_, its_index);
  }

 private:
  const IntegerType* integers_;
  Numbers numbers_;
  Bytes bytes_;
};

}  // namespace

std::vector<Pointer> parse_pointers(const Json& record) {
  std::vector<Pointer> pointers;
  for (const Json& item : base::array_member(record, "pointers"))
    pointers.push_back({item.at("indices"), item.at("values"), item.at("dtype"), item.at("length"), item.at("inner")});
  return pointers;
}

std::optional<std::string> find_stray_indices(const Pointer& pointer, Bytes key_bytes, TensorView indices,
                                              TensorView right) {
  const ExactValues keys(pointer.dtype, key_bytes);
  const Numbers ours(indices.spec.dtype, indices.bytes);
  const ExactValues wanted(right.spec.dtype, right.bytes);
  if (ours.size() != indices.spec.elements() || ours.size() != wanted.size())
    return fmt::format("it has {} indices, not {}", ours.size(), wanted.size());
  if (ours.size() == 0 || keys.size() == 0) return std::nullopt;

  const size_t in_a_slab = std::max<size_t>(ours.size() / (keys.size() / (pointer.length * pointer.inner)), 1);
  WrongElements beyond(indices.spec);
  WrongElements stray(indices.spec);
  for (size_t i = 0; i < ours.size(); ++i) {
    const auto key_at = [&](double index) -> std::optional<size_t> {
      const bool is_inside = index >= 0 && index < static_cast<double>(pointer.length);
      if (!is_inside) return std::nullopt;
      const size_t at =
          (i / in_a_slab * pointer.length + static_cast<size_t>(index)) * pointer.inner + i % pointer.inner;
      return at < keys.size() ? std::optional(at) : std::nullopt;
    };
    const std::optional<size_t> key = key_at(ours.at(i));
    if (!key) {
      beyond.add(i, ours.at(i), static_cast<double>(pointer.length - 1));
    } else if (pointer.values >= 0) {
      if (!keys.equals(*key, wanted, i)) stray.add(i, keys.at(*key), wanted.at(i));
    } else if (const auto theirs = key_at(wanted.at(i)); theirs && !keys.equals(*key, keys, *theirs)) {
      stray.add(i, keys.at(*key), keys.at(*theirs));
    }
  }
  if (beyond.count() > 0)
    return fmt::format("an index must be from 0 to {}: {} at most", pointer.length - 1, beyond.describe());
  if (stray.count() == 0) return std::nullopt;
  return fmt::format("each index must point at {} in the input. Of the values that they point at, {}",
                     pointer.values >= 0 ? fmt::format("its value in output {}", pointer.values) : "the extreme value",
                     stray.describe());
}

}  // namespace opsmith::sandbox
