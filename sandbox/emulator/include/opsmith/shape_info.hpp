// The shape that a kernel may attach to a tensor.
#pragma once

#include <cstdint>

namespace opsmith::emulator {

enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC };

struct ShapeInfo {
  static constexpr uint8_t max_axes = 8;

  ShapeInfo() = default;
  ShapeInfo(uint8_t axes, const uint32_t lengths[], DataFormat format = DataFormat::ND)
      : ShapeInfo(axes, lengths, axes, lengths, format) {}
  ShapeInfo(uint8_t axes, const uint32_t lengths[], uint8_t original_axes, const uint32_t original[], DataFormat format)
      : shapeDim(axes < max_axes ? axes : max_axes),
        originalShapeDim(original_axes < max_axes ? original_axes : max_axes),
        dataFormat(format) {
    for (int axis = 0; axis < shapeDim; ++axis) shape[axis] = lengths[axis];
    for (int axis = 0; axis < originalShapeDim; ++axis) originalShape[axis] = original[axis];
  }

  uint8_t shapeDim = 0;
  uint8_t originalShapeDim = 0;
  uint32_t shape[max_axes] = {};
  uint32_t originalShape[max_axes] = {};
  DataFormat dataFormat = DataFormat::ND;
};

// An equal shape that outlives the kernel, so that a tensor need hold only its address.
const ShapeInfo* keep_shape(const ShapeInfo& shape);

}  // namespace opsmith::emulator
