#include "trajectories/recording/packing.hpp"

#include <zstd.h>

#include <memory>

#include "base/error.hpp"
#include "base/files.hpp"

namespace opsmith::trajectories {
namespace {

constexpr int kPackingLevel = 6;

/// What zstd is shown before each value. Stored values point into it, so it must never change.
constexpr std::string_view kDictionary =
    R"({"id":"msg_","model":"claude-","role":"assistant","stop_reason":"end_turn","stop_sequence":null,"type":"message",)"
    R"("usage":{"cache_creation":{"ephemeral_1h_input_tokens":0,"ephemeral_5m_input_tokens":0},)"
    R"("cache_creation_input_tokens":0,"cache_read_input_tokens":0,"input_tokens":1,"output_tokens":1,"service_tier":"standard"}})"
    R"(","role":"assistant","stop_reason":"tool_use","type":"message","usage":{"input_tokens":)"
    R"(#include \"kernel_operator.h\"\n\nusing namespace AscendC;\n\ntemplate <typename T>\nclass Kernel {\n public:\n)"
    R"(    __aicore__ inline void Init(GM_ADDR x, GM_ADDR y) {\n        AscendC::LocalTensor<float> AscendC::GlobalTensor<half> )"
    R"(const uint32_t int32_t static_cast<int64_t>(constexpr GetBlockIdx() SetGlobalBuffer((__gm__ pipe.InitBuffer( )"
    R"(.AllocTensor<T>();\n DataCopyPad( .EnQue( .DeQue<T>();\n .FreeTensor( TQue<QuePosition::VECIN, TPosition::VECOUT )"
    R"(PipeBarrier<PIPE_V>();\n    for (int i = 0; i < count; ++i) {\n    return model_new_ascendc.py import torch\n)"
    R"(<system-reminder>\n</system-reminder>"input":{"file_path":"/workspace/kernel/","new_string":"","old_string":")"
    R"("},"name":"Edit"},"name":"Read"},"name":"Write","type":"text"}],"role":"system"})"
    R"({"content":[{"content":"","is_error":false,"tool_use_id":"toolu_","type":"tool_result"}],"role":"user"})"
    R"({"content":[{"signature":"","thinking":"","type":"thinking"},{"text":"","type":"text"},{"id":"toolu_","input":{"command":")"
    R"(","description":""},"name":"Bash","type":"tool_use"}],"role":"assistant"})";

}  // namespace

std::string pack(const std::string& text) {
  const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  const size_t size = ZSTD_compress_usingDict(context.get(), packed.data(), packed.size(), text.data(), text.size(),
                                              kDictionary.data(), kDictionary.size(), kPackingLevel);
  if (ZSTD_isError(size) != 0) throw base::Error("cannot compress a message: {}", ZSTD_getErrorName(size));
  packed.resize(size);
  return packed;
}

std::string unpack(std::string_view packed) {
  thread_local const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  const auto size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  std::string text(size <= base::kGiB ? size : 0, '\0');
  const size_t unpacked = ZSTD_decompress_usingDict(context.get(), text.data(), text.size(), packed.data(),
                                                    packed.size(), kDictionary.data(), kDictionary.size());
  if (unpacked != size || ZSTD_isError(unpacked) != 0) throw base::Error("a recorded message is damaged");
  return text;
}

}  // namespace opsmith::trajectories
