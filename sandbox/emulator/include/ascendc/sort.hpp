// Sorting and merging, largest first. They work on records of 8 bytes: a score, and its index in the upper four.
#pragma once

#include "ascendc/vector_state.hpp"

namespace AscendC {

constexpr int32_t MRG_SORT_ELEMENT_LEN = 4;
constexpr int64_t ONE_REPEAT_SORT_NUM = 32;

template <typename T>
struct MrgSortSrcList {
  MrgSortSrcList() = default;
  MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second, const LocalTensor<T>& third,
                 const LocalTensor<T>& fourth)
      : src1(first), src2(second), src3(third), src4(fourth) {}

  LocalTensor<T> src1, src2, src3, src4;
};

struct MrgSort4Info {
  MrgSort4Info() = default;
  MrgSort4Info(const uint16_t lengths[], bool stops_when_one_ends, uint16_t valid_bits, uint16_t repeats)
      : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
        ifExhaustedSuspension(stops_when_one_ends),
        validBit(valid_bits),
        repeatTimes(static_cast<uint8_t>(repeats)) {}

  uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
  bool ifExhaustedSuspension = false;
  uint16_t validBit = 0;
  uint8_t repeatTimes = 1;
};

// The elements of T that `count` records take.
template <typename T>
constexpr uint32_t GetSortLen(uint32_t count) {
  return count * 8 / sizeof(T);
}

template <typename T>
constexpr uint32_t GetSortOffset(uint32_t count) {
  return GetSortLen<T>(count);
}

template <typename T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
            int32_t repeats, emulator::Site site = emulator::Site::here()) {
  OPSMITH_FLOATS(Sort32);
  emulator::sort_groups({"Sort32", site}, dst.ref(), scores.ref(), indices.ref(), repeats * ONE_REPEAT_SORT_NUM,
                        ONE_REPEAT_SORT_NUM);
}

template <typename T, bool isFullSort>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
          const LocalTensor<T>& scratch, int32_t repeats, emulator::Site site = emulator::Site::here()) {
  OPSMITH_FLOATS(Sort);
  const int64_t count = repeats * ONE_REPEAT_SORT_NUM;
  emulator::sort_groups({"Sort", site}, dst.ref(), scores.ref(), indices.ref(), count,
                        isFullSort ? count : ONE_REPEAT_SORT_NUM);
  // Merging goes back and forth between dst and as much scratch space.
  if (isFullSort && repeats > 1) emulator::use_scratch({"Sort", site}, &scratch.ref(), count * 8);
}

// On A2 the scores need no packing, so the result is a view of them.
template <typename T>
void Concat(LocalTensor<T>& packed, const LocalTensor<T>& scores, const LocalTensor<T>& /*scratch*/,
            int32_t /*repeats*/) {
  OPSMITH_FLOATS(Concat);
  packed = scores;
}

template <typename T>
void Extract(const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices, const LocalTensor<T>& records,
             int32_t repeats, emulator::Site site = emulator::Site::here()) {
  OPSMITH_FLOATS(Extract);
  emulator::split_records({"Extract", site}, scores.ref(), indices.ref(), records.ref(), repeats * ONE_REPEAT_SORT_NUM);
}

inline void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth) {
  const uint16_t* const taken = emulator::vector_results().merged;
  first = taken[0];
  second = taken[1];
  third = taken[2];
  fourth = taken[3];
}

template <typename T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& lists, const MrgSort4Info& info,
             emulator::Site site = emulator::Site::here()) {
  OPSMITH_FLOATS(MrgSort);
  emulator::merge_records({"MrgSort", site}, dst.ref(),
                          {{lists.src1.ref(), lists.src2.ref(), lists.src3.ref(), lists.src4.ref()},
                           info.elementLengths,
                           info.validBit,
                           info.ifExhaustedSuspension,
                           info.repeatTimes});
}

template <typename T, bool isExhaustedSuspension = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& lists, const uint16_t lengths[], uint32_t taken[],
             uint16_t valid_bits, int32_t repeats, emulator::Site site = emulator::Site::here()) {
  AscendC::MrgSort(dst, lists, {lengths, isExhaustedSuspension, valid_bits, static_cast<uint16_t>(repeats)}, site);
  for (int list = 0; isExhaustedSuspension && list < MRG_SORT_ELEMENT_LEN; ++list) {
    taken[list] = emulator::vector_results().merged[list];
  }
}

}  // namespace AscendC
