// The element types, formats and shapes that an operator project's host speaks of.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "opsmith/element_types.hpp"

namespace ge {

using graphStatus = uint32_t;
constexpr graphStatus GRAPH_SUCCESS = 0;
constexpr graphStatus GRAPH_FAILED = 0xffffffff;
constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;

enum Format {
  FORMAT_NCHW,
  FORMAT_NHWC,
  FORMAT_ND,
  FORMAT_NC1HWC0,
  FORMAT_FRACTAL_Z,
  FORMAT_FRACTAL_NZ = 29,
  FORMAT_NCDHW
};

// -1 for a type that has no size.
int GetSizeByDataType(DataType type);

// What the tiling library takes. A context gives gert::Shape.
class Shape {
 public:
  Shape() = default;
  explicit Shape(std::vector<int64_t> lengths) : lengths_(std::move(lengths)) {}

  std::size_t GetDimNum() const { return lengths_.size(); }
  int64_t GetDim(std::size_t axis) const { return axis < lengths_.size() ? lengths_[axis] : 0; }
  std::vector<int64_t> GetDims() const { return lengths_; }
  int64_t GetShapeSize() const {
    int64_t size = 1;
    for (const int64_t length : lengths_) size *= length;
    return size;
  }

 private:
  std::vector<int64_t> lengths_;
};

}  // namespace ge
