#include "kernel_operator.h"
#include "probe_tiling.h"

constexpr int32_t kTile = 1024;

// out = scale * x + y. The blocks take tiles in turn.
__aicore__ inline void ScaleAndAdd(GM_ADDR x, GM_ADDR y, GM_ADDR out, float scale, int64_t count) {
  AscendC::TPipe pipe;
  AscendC::TQue<AscendC::TPosition::VECIN, 1> x_queue;
  AscendC::TQue<AscendC::TPosition::VECIN, 1> y_queue;
  AscendC::TQue<AscendC::TPosition::VECOUT, 1> out_queue;
  pipe.InitBuffer(x_queue, 1, kTile * sizeof(float));
  pipe.InitBuffer(y_queue, 1, kTile * sizeof(float));
  pipe.InitBuffer(out_queue, 1, kTile * sizeof(float));
  AscendC::GlobalTensor<float> x_global;
  AscendC::GlobalTensor<float> y_global;
  AscendC::GlobalTensor<float> out_global;
  x_global.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x));
  y_global.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y));
  out_global.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(out));

  for (int64_t start = AscendC::GetBlockIdx() * kTile; start < count; start += AscendC::GetBlockNum() * kTile) {
    const auto length = static_cast<int32_t>(count - start < kTile ? count - start : kTile);
    const AscendC::DataCopyExtParams bytes{1, static_cast<uint32_t>(length * sizeof(float)), 0, 0, 0};
    const AscendC::DataCopyPadExtParams<float> no_padding{false, 0, 0, 0.0f};
    AscendC::LocalTensor<float> x_tile = x_queue.AllocTensor<float>();
    AscendC::LocalTensor<float> y_tile = y_queue.AllocTensor<float>();
    AscendC::DataCopyPad(x_tile, x_global[start], bytes, no_padding);
    AscendC::DataCopyPad(y_tile, y_global[start], bytes, no_padding);
    x_queue.EnQue(x_tile);
    y_queue.EnQue(y_tile);

    x_tile = x_queue.DeQue<float>();
    y_tile = y_queue.DeQue<float>();
    AscendC::LocalTensor<float> out_tile = out_queue.AllocTensor<float>();
    AscendC::Muls(out_tile, x_tile, scale, length);
    AscendC::PipeBarrier<PIPE_V>();
    AscendC::Add(out_tile, out_tile, y_tile, length);
    out_queue.EnQue(out_tile);
    x_queue.FreeTensor(x_tile);
    y_queue.FreeTensor(y_tile);

    out_tile = out_queue.DeQue<float>();
    AscendC::DataCopyPad(out_global[start], out_tile, bytes);
    out_queue.FreeTensor(out_tile);
  }
}

extern "C" __global__ __aicore__ void probe(GM_ADDR x, GM_ADDR y, GM_ADDR out, GM_ADDR workspace, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(ProbeTiling);
  GET_TILING_DATA(data, tiling);
  ScaleAndAdd(x, y, out, data.scale, data.count);
}
