// Any permutation, as a batch of matrices that are copied tile by tile, and transposed if the last axis moves.
#include "kernel_operator.h"

using namespace AscendC;

constexpr int32_t kSide = 96;
constexpr int32_t kTile = kSide * kSide;
constexpr int32_t kMostAxes = 8;
constexpr int64_t kCores = 40;

struct Axis {
  int64_t size;
  int64_t from, to;  // Its strides in the input and the output.
};

struct Plan {
  Axis rows, columns;  // Of a matrix in the input, whose columns are adjacent.
  Axis batches[kMostAxes];
  int32_t batch_axes;
  int32_t height, width;  // Of a tile.
  bool transposes;
  int64_t down, across, tiles;
};

struct Patch {
  int64_t from, to;
  int32_t rows, columns;
};

__aicore__ inline int32_t Least(int64_t a, int64_t b) {
  return static_cast<int32_t>(a < b ? a : b);
}

__aicore__ inline Patch Locate(const Plan& plan, int64_t tile) {
  const int64_t column = tile % plan.across * plan.width;
  const int64_t row = tile / plan.across % plan.down * plan.height;
  int64_t from = row * plan.rows.from + column;
  int64_t to = row * plan.rows.to + column * plan.columns.to;
  int64_t batch = tile / plan.across / plan.down;
  for (int32_t index = 0; index < plan.batch_axes; ++index) {
    const Axis& axis = plan.batches[index];
    from += batch % axis.size * axis.from;
    to += batch % axis.size * axis.to;
    batch /= axis.size;
  }
  return {from, to, Least(plan.rows.size - row, plan.height), Least(plan.columns.size - column, plan.width)};
}

template <typename T>
class Permuter {
 public:
  __aicore__ inline Permuter(GM_ADDR x, GM_ADDR out) {
    x_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x));
    out_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(out));
  }

  __aicore__ inline void CopyTiles(TPipe& pipe, const Plan& plan) {
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 2, kTile * sizeof(T));
    for (int64_t index = GetBlockIdx(); index < plan.tiles; index += GetBlockNum()) {
      const Patch patch = Locate(plan, index);
      const auto rows = static_cast<uint16_t>(patch.rows);
      const DataCopyExtParams reading{rows, Bytes(patch.columns), Bytes(plan.rows.from - patch.columns), 0, 0};
      const DataCopyExtParams writing{rows, Bytes(patch.columns), 0, Bytes(plan.rows.to - patch.columns), 0};
      LocalTensor<T> tile = queue.template AllocTensor<T>();
      DataCopyPad(tile, x_[patch.from], reading, DataCopyPadExtParams<T>{});
      queue.EnQue(tile);
      tile = queue.template DeQue<T>();
      DataCopyPad(out_[patch.to], tile, writing);
      queue.FreeTensor(tile);
    }
  }

  __aicore__ inline void TransposeTiles(TPipe& pipe, const Plan& plan) {
    TQue<TPosition::VECIN, 1> loaded;
    TQue<TPosition::VECOUT, 1> turned;
    TBuf<TPosition::VECCALC> table;
    pipe.InitBuffer(loaded, 2, kTile * sizeof(T));
    pipe.InitBuffer(turned, 2, kTile * sizeof(T));
    pipe.InitBuffer(table, kTile * sizeof(int32_t));
    // The byte offsets that transpose a square tile.
    const LocalTensor<int32_t> offsets = table.Get<int32_t>();
    CreateVecIndex(offsets, 0, kSide);
    Muls(offsets, offsets, static_cast<int32_t>(Bytes(kSide)), kSide);
    for (int32_t line = 1; line < kSide; ++line) {
      Adds(offsets[line * kSide], offsets, static_cast<int32_t>(Bytes(line)), kSide);
    }
    for (int64_t index = GetBlockIdx(); index < plan.tiles; index += GetBlockNum()) {
      const Patch patch = Locate(plan, index);
      const auto rows = static_cast<uint16_t>(patch.rows);
      const auto columns = static_cast<uint16_t>(patch.columns);
      const DataCopyExtParams reading{rows, Bytes(columns), Bytes(plan.rows.from - columns), Spare(columns), 0};
      const DataCopyExtParams writing{columns, Bytes(rows), Spare(rows), Bytes(plan.columns.to - rows), 0};
      LocalTensor<T> tile = loaded.template AllocTensor<T>();
      DataCopyPad(tile, x_[patch.from], reading, DataCopyPadExtParams<T>{});
      loaded.EnQue(tile);
      tile = loaded.template DeQue<T>();
      LocalTensor<T> result = turned.template AllocTensor<T>();
      Gather(result, tile, table.Get<uint32_t>(), 0, columns * kSide);
      loaded.FreeTensor(tile);
      turned.EnQue(result);
      result = turned.template DeQue<T>();
      DataCopyPad(out_[patch.to], result, writing);
      turned.FreeTensor(result);
    }
  }

 private:
  __aicore__ static inline uint32_t Bytes(int64_t elements) { return static_cast<uint32_t>(elements * sizeof(T)); }
  // The whole blocks that a line of this length leaves free in a square tile.
  __aicore__ static inline uint32_t Spare(int32_t length) { return Bytes(kSide - length) / 32; }

  GlobalTensor<T> x_, out_;
};

template <typename T>
__aicore__ inline void PermuteTiles(GM_ADDR x, GM_ADDR out, const Plan& plan) {
  TPipe pipe;
  Permuter<T> permuter(x, out);
  if (plan.transposes) {
    permuter.TransposeTiles(pipe, plan);
  } else {
    permuter.CopyTiles(pipe, plan);
  }
}

extern "C" __global__ __aicore__ void permute(GM_ADDR x, GM_ADDR out, Plan plan, int64_t element_bytes) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  if (element_bytes == 2) PermuteTiles<uint16_t>(x, out, plan);
  if (element_bytes == 4) PermuteTiles<uint32_t>(x, out, plan);
}

extern "C" void permute_do(void* stream, uint8_t* x, uint8_t* out, const int64_t* sizes, const int64_t* strides,
                           int64_t rank, int64_t element_bytes) {
  // The output's axes from the last to the first, joined where they are neighbours in the input too.
  Axis axes[kMostAxes] = {{1, 1, 1}};
  int32_t count = 0;
  int64_t elements = 1;
  for (int64_t index = rank - 1; index >= 0; --index) {
    if (sizes[index] == 1) continue;
    if (count > 0 && strides[index] == axes[count - 1].size * axes[count - 1].from) {
      axes[count - 1].size *= sizes[index];
    } else {
      axes[count++] = {sizes[index], strides[index], elements};
    }
    elements *= sizes[index];
  }

  Plan plan{};
  plan.transposes = axes[0].from > 1;
  int32_t second = 1;
  while (plan.transposes && axes[second].from != 1) ++second;
  plan.rows = plan.transposes ? axes[0] : axes[second];
  plan.columns = plan.transposes ? axes[second] : axes[0];
  if (count < 2) plan.rows = {1, elements, elements};
  plan.height = plan.width = kSide;
  if (!plan.transposes) {
    plan.width = plan.columns.size < kTile ? static_cast<int32_t>(plan.columns.size + 15) / 16 * 16 : kTile;
    plan.height = kTile / plan.width;
  }
  plan.down = (plan.rows.size + plan.height - 1) / plan.height;
  plan.across = (plan.columns.size + plan.width - 1) / plan.width;
  plan.tiles = plan.down * plan.across;
  for (int32_t index = 1; index < count; ++index) {
    if (index == second) continue;
    plan.batches[plan.batch_axes++] = axes[index];
    plan.tiles *= axes[index].size;
  }
  const auto blocks = static_cast<uint32_t>(plan.tiles < kCores ? plan.tiles : kCores);
  permute<<<blocks, nullptr, stream>>>(x, out, plan, element_bytes);
}
