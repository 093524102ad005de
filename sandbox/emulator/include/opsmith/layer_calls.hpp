// Runtime calls for the layers that the library builds from vector calls: norms, top k and quantisation.
#pragma once

#include "opsmith/vector_calls.hpp"

namespace opsmith::emulator {

// Over the first `shape.columns` of rows that start `row_length` elements apart. Any tensor may be null.
struct Normalisation {
  enum class Kind : uint8_t { root_mean_square, with_variance, with_reciprocal_deviation };

  Kind kind;
  Shape shape;
  int64_t row_length;
  float epsilon;
  const LocalRef* gamma;
  const LocalRef* beta = nullptr;
  const LocalRef* means = nullptr;
  const LocalRef* spreads = nullptr;
};

void normalise(const Call& call, const LocalRef& dst, const LocalRef& src, const Normalisation& form);

struct TopKSelection {
  Shape shape;
  int64_t valid_columns;
  int64_t k;
  bool largest;
  bool is_small;             // rows of 32, with packed results and indices for each row
  const LocalRef* indices;   // or null, to number each row from 0
  const LocalRef* finished;  // or null
};

void select_top_k(const Call& call, const LocalRef& values, const LocalRef& indices, const LocalRef& src,
                  const TopKSelection& form);

// A scale or an offset: one number, or a tensor.
struct Coefficient {
  const LocalRef* tensor;
  float value;
};

// dst = src * scale + offset, in half. A tensor has a coefficient for each column.
void quantise(const Call& call, const LocalRef& dst, const LocalRef& src, Coefficient scale, Coefficient offset,
              int64_t count, int64_t columns);
// dst = src * scale, for the first `count` columns. The rows of dst are padded to whole blocks.
void dequantise_rows(const Call& call, const LocalRef& dst, const LocalRef& src, Coefficient scale, Shape shape,
                     int64_t count);
// dst = (src + offset) * scale. A tensor has the shape `groups`, and each of its elements serves an equal tile of src.
void widen_weights(const Call& call, const LocalRef& dst, const LocalRef& src, Coefficient scale, Coefficient offset,
                   Shape shape, Shape groups);

}  // namespace opsmith::emulator
