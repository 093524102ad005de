// Runtime calls of the cube unit, with the parameter structs that AscendC gives them.
// A fractal is 16 rows of 32 bytes. In a layout's name (Nz, Zz, Zn) the capital orders the fractals and the small
// letter the elements within one: z is by rows and n by columns.
#pragma once

#include "opsmith/operands.hpp"

enum QuantMode_t { NoQuant, F322F16, F322BF16, DEQF16, VDEQF16, QF322B8_PRE, VQF322B8_PRE, REQ8, VREQ8 };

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

struct Nz2NdParamsFull {
  Nz2NdParamsFull() = default;
  Nz2NdParamsFull(uint16_t matrices, uint16_t rows, uint16_t columns, uint16_t source_matrix_stride,
                  uint16_t strip_stride, uint16_t row_stride, uint16_t matrix_stride)
      : ndNum(matrices),
        nValue(rows),
        dValue(columns),
        srcNdMatrixStride(source_matrix_stride),
        srcNStride(strip_stride),
        dstDStride(row_stride),
        dstNdMatrixStride(matrix_stride) {}

  uint16_t ndNum = 1;
  uint16_t nValue = 0;
  uint16_t dValue = 0;
  uint16_t srcNdMatrixStride = 1;
  uint16_t srcNStride = 0;
  uint16_t dstDStride = 0;
  uint16_t dstNdMatrixStride = 1;
};

struct LoadData2DParams {
  LoadData2DParams() = default;
  LoadData2DParams(uint16_t start, uint8_t repeats, uint16_t source_stride, uint8_t stream = 0, uint16_t gap = 0,
                   bool transposes = false, uint8_t direction = 0)
      : startIndex(start),
        repeatTimes(repeats),
        srcStride(source_stride),
        sid(stream),
        dstGap(gap),
        ifTranspose(transposes),
        addrMode(direction) {}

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
  LoadData2dTransposeParams() = default;
  LoadData2dTransposeParams(uint16_t start, uint8_t repeats, uint16_t source_stride, uint16_t gap, uint16_t fractal_gap,
                            uint8_t direction = 0)
      : startIndex(start),
        repeatTimes(repeats),
        srcStride(source_stride),
        dstGap(gap),
        dstFracGap(fractal_gap),
        addrMode(direction) {}

  uint16_t startIndex = 0;
  uint8_t repeatTimes = 0;
  uint16_t srcStride = 0;
  uint16_t dstGap = 0;
  uint16_t dstFracGap = 0;
  uint8_t addrMode = 0;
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
  bool enSmallK = false;                          // A2 ignores it
  bool filterSizeW = false, filterSizeH = false;  // each adds 256
  bool fMatrixCtrl = false;
};

struct MmadParams {
  MmadParams() = default;
  MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, uint8_t unit_flag, bool from_bias, bool from_zero)
      : m(rows), n(columns), k(depth), unitFlag(unit_flag), cmatrixSource(from_bias), cmatrixInitVal(from_zero) {}
  MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, bool accumulates, int32_t /*offset*/, bool /*sparse*/,
             bool /*winograd_a*/, bool /*winograd_b*/)
      : m(rows), n(columns), k(depth), isBias(accumulates) {}

  uint16_t m = 0, n = 0, k = 0;
  bool isBias = false;  // the old way to add to what L0C holds
  bool kDirectionAlign = false;
  uint8_t unitFlag = 0;
  bool cmatrixSource = false;
  bool cmatrixInitVal = true;
};

struct FixpipeParamsV220 {
  FixpipeParamsV220() = default;
  FixpipeParamsV220(uint16_t columns, uint16_t rows, uint16_t source_stride, uint32_t destination_stride, bool relu)
      : nSize(columns), mSize(rows), srcStride(source_stride), dstStride(destination_stride), reluEn(relu) {}
  FixpipeParamsV220(uint16_t columns, uint16_t rows, uint16_t source_stride, uint32_t destination_stride, bool relu,
                    QuantMode_t mode, int64_t word, uint16_t matrices, uint16_t source_matrix_stride,
                    uint16_t matrix_stride, uint8_t unit_flag, bool splits = false)
      : nSize(columns),
        mSize(rows),
        srcStride(source_stride),
        dstStride(destination_stride),
        quantPre(mode),
        deqScalar(word),
        ndNum(matrices),
        srcNdStride(source_matrix_stride),
        dstNdStride(matrix_stride),
        reluEn(relu),
        unitFlag(unit_flag),
        isChannelSplit(splits) {}

  uint16_t nSize = 0, mSize = 0;
  uint16_t srcStride = 0;
  uint32_t dstStride = 0;
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0;
  uint16_t ndNum = 1;
  uint16_t srcNdStride = 0, dstNdStride = 0;
  bool reluEn = false;
  uint8_t unitFlag = 0;
  bool isChannelSplit = false;
};

// Fixpipe's, for DataCopy. The rest of them are in registers.
struct DataCopyCO12DstParams {
  DataCopyCO12DstParams() = default;
  DataCopyCO12DstParams(uint16_t columns, uint16_t rows, uint32_t destination_stride, uint16_t source_stride,
                        QuantMode_t mode, uint8_t relu, bool splits, bool to_rows)
      : nSize(columns),
        mSize(rows),
        dstStride(destination_stride),
        srcStride(source_stride),
        quantPre(mode),
        reluPre(relu),
        channelSplit(splits),
        nz2ndEn(to_rows) {}

  uint8_t sid = 0;
  uint16_t nSize = 0, mSize = 0;
  uint32_t dstStride = 0;
  uint16_t srcStride = 0;
  uint8_t unitFlag = 0;
  QuantMode_t quantPre = NoQuant;
  uint8_t reluPre = 0;
  bool channelSplit = false;
  bool nz2ndEn = false;
};

}  // namespace AscendC

namespace opsmith::emulator {

// A cube core's registers.
struct CubeSettings {
  AscendC::ImageWindow image;  // only its size and padding
  Scalar padding;
  LocalRef column_scales;
  AscendC::FixpipeParamsV220 output;  // only its matrices and deqScalar
};

CubeSettings& cube_settings();

// Vector cores skip these, as on the chip.
void copy_to_fractals(const Call& call, const LocalRef& dst, const GlobalRef& src, const AscendC::Nd2NzParams& params);
void copy_to_fractals(const Call& call, const LocalRef& dst, const LocalRef& src, const AscendC::Nd2NzParams& params);
void load_fractals(const Call& call, const LocalRef& dst, const GlobalRef& src,
                   const AscendC::LoadData2DParams& params);
void load_fractals(const Call& call, const LocalRef& dst, const LocalRef& src, const AscendC::LoadData2DParams& params);
void load_transposed(const Call& call, const LocalRef& dst, const LocalRef& src,
                     const AscendC::LoadData2dTransposeParams& params);
void load_image(const Call& call, const LocalRef& dst, const LocalRef& src, const AscendC::ImageWindow& window,
                Scalar pad);
void multiply_fractals(const Call& call, const LocalRef& c, const LocalRef& a, const LocalRef& b, const LocalRef* bias,
                       const AscendC::MmadParams& params);
// Lengths and gaps are in blocks of L1 or fractals of L0.
void fill_fractals(const Call& call, const LocalRef& dst, int64_t repeats, int64_t length, int64_t gap, Scalar value);
// To rows, or else to Nz.
void store_fractals(const Call& call, const GlobalRef& dst, const LocalRef& src,
                    const AscendC::FixpipeParamsV220& params, bool to_rows);
void store_fractals(const Call& call, const LocalRef& dst, const LocalRef& src,
                    const AscendC::FixpipeParamsV220& params, bool to_rows);

// From UB, on a vector core.
void copy_from_fractals(const Call& call, const GlobalRef& dst, const LocalRef& src,
                        const AscendC::Nz2NdParamsFull& params);

}  // namespace opsmith::emulator
