// Runtime calls of the cube unit, with the parameter structs that AscendC gives them.
// A fractal is 16 rows of 32 bytes. In a layout's name (Nz, Zz, Zn) the capital orders the fractals and the small
// letter the elements within one: z is by rows and n by columns.
#pragma once

#include "opsmith/operands.hpp"

enum QuantMode_t { NoQuant, F322F16, F322BF16, DEQF16, VDEQF16 };

namespace AscendC {

struct Nd2NzParams {
  // Not an aggregate, or DataCopy(dst, src, {1, 2, 0, 0}) would be ambiguous.
  Nd2NzParams() = default;
  Nd2NzParams(uint16_t matrices, uint16_t rows, uint16_t columns, uint16_t source_matrix_stride,
              uint16_t source_row_stride, uint16_t strip_stride, uint16_t row_stride, uint16_t matrix_stride)
      : ndNum(matrices),
        nValue(rows),
        dValue(columns),
        srcNdMatrixStride(source_matrix_stride),
        srcDValue(source_row_stride),
        dstNzC0Stride(strip_stride),
        dstNzNStride(row_stride),
        dstNzMatrixStride(matrix_stride) {}

  uint16_t ndNum = 0;
  uint16_t nValue = 0;
  uint16_t dValue = 0;
  uint16_t srcNdMatrixStride = 0;
  uint16_t srcDValue = 0;
  uint16_t dstNzC0Stride = 0;
  uint16_t dstNzNStride = 0;
  uint16_t dstNzMatrixStride = 0;
};

struct LoadData2DParams {
  uint16_t startIndex = 0;
  uint8_t repeatTimes = 0;
  uint16_t srcStride = 0;
  uint8_t sid = 0;
  uint16_t dstGap = 0;
  bool ifTranspose = false;
  uint8_t addrMode = 0;
};
using LoadData2dParams = LoadData2DParams;

struct LoadData2dTransposeParams {
  uint16_t startIndex = 0;
  uint8_t repeatTimes = 0;
  uint16_t srcStride = 0;
  uint16_t dstGap = 0;
  uint16_t dstFracGap = 0;
};

// LoadData3DParamsV2 without its typed pad value.
struct ImageWindow {
  uint8_t padList[4] = {};  // left, right, top, bottom
  uint16_t l1H = 0, l1W = 0;
  uint16_t channelSize = 0;
  uint16_t kExtension = 0, mExtension = 0;
  uint16_t kStartPt = 0, mStartPt = 0;
  uint8_t strideW = 1, strideH = 1;
  uint8_t filterW = 1, filterH = 1;
  uint8_t dilationFilterW = 1, dilationFilterH = 1;
  bool enTranspose = false;
};

struct MmadParams {
  MmadParams() = default;
  MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, uint8_t unit_flag, bool from_bias, bool from_zero)
      : m(rows), n(columns), k(depth), unitFlag(unit_flag), cmatrixSource(from_bias), cmatrixInitVal(from_zero) {}

  uint16_t m = 0, n = 0, k = 0;
  uint8_t unitFlag = 0;
  bool cmatrixSource = false;
  bool cmatrixInitVal = true;
};

struct FixpipeParamsV220 {
  FixpipeParamsV220() = default;
  FixpipeParamsV220(uint16_t columns, uint16_t rows, uint16_t source_stride, uint32_t destination_stride, bool relu)
      : nSize(columns), mSize(rows), srcStride(source_stride), dstStride(destination_stride), reluEn(relu) {}

  uint16_t nSize = 0, mSize = 0;
  uint16_t srcStride = 0;
  uint32_t dstStride = 0;
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0;
  uint16_t ndNum = 1;
  uint16_t srcNdStride = 0, dstNdStride = 0;
  bool reluEn = false;
  uint8_t unitFlag = 0;
};

}  // namespace AscendC

namespace opsmith::emulator {

// A cube core's registers.
struct CubeSettings {
  AscendC::ImageWindow image;  // only its size and padding
  Scalar padding;
  LocalRef column_scales;
};

CubeSettings& cube_settings();

// Vector cores skip these, as on the chip.
void copy_to_fractals(const Call& call, const LocalRef& dst, const GlobalRef& src, const AscendC::Nd2NzParams& params);
void load_fractals(const Call& call, const LocalRef& dst, const LocalRef& src, const AscendC::LoadData2DParams& params);
void load_transposed(const Call& call, const LocalRef& dst, const LocalRef& src,
                     const AscendC::LoadData2dTransposeParams& params);
void load_image(const Call& call, const LocalRef& dst, const LocalRef& src, const AscendC::ImageWindow& window,
                Scalar pad);
void multiply_fractals(const Call& call, const LocalRef& c, const LocalRef& a, const LocalRef& b, const LocalRef* bias,
                       const AscendC::MmadParams& params);
// Lengths and gaps are in blocks of L1 or fractals of L0.
void fill_fractals(const Call& call, const LocalRef& dst, int64_t repeats, int64_t length, int64_t gap, Scalar value);
void store_fractals(const Call& call, const GlobalRef& dst, const LocalRef& src,
                    const AscendC::FixpipeParamsV220& params);

struct GlobalMatrix {
  GlobalRef data;
  int64_t row_stride = 0;  // as stored
  bool is_transposed = false;
};

// The part of A·B + bias that starts at (first_row, first_column).
struct Product {
  GlobalMatrix a;
  GlobalMatrix b;
  const GlobalRef* bias;
  int64_t first_row, first_column;
  int64_t rows, columns, depth;
  // For int8_t inputs and a half result: a dequantisation word for each column, or else one for all.
  const GlobalRef* column_scales = nullptr;
  const uint64_t* scale = nullptr;
};

// The Matmul object's work, on whichever core asks.
void store_product(const Call& call, const Product& product, const GlobalRef& dst, int64_t row_stride,
                   bool accumulates);
void store_product(const Call& call, const Product& product, const LocalRef& dst, int64_t row_stride, bool accumulates);

}  // namespace opsmith::emulator
