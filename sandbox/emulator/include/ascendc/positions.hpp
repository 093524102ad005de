// The logical positions of buffers, and the memories and pipes behind them.
#pragma once

#include "opsmith/core_calls.hpp"

namespace AscendC {

enum class TPosition : uint8_t {
  GM,
  A1,
  A2,
  B1,
  B2,
  C1,
  C2,
  CO1,
  CO2,
  VECIN,
  VECOUT,
  VECCALC,
  LCM = VECCALC,
  SPM,
  SHM = SPM,
  TSCM,
  C2PIPE2GM,
  C2PIPE2LOCAL,
  MAX
};
using QuePosition = TPosition;

enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF };

}  // namespace AscendC

namespace opsmith::emulator {

constexpr Memory memory_at(AscendC::TPosition position) {
  using AscendC::TPosition;
  switch (position) {
    case TPosition::A1:
    case TPosition::B1:
    case TPosition::C1:
    case TPosition::SPM:
    case TPosition::TSCM:
      return Memory::l1;
    case TPosition::A2:
      return Memory::l0a;
    case TPosition::B2:
      return Memory::l0b;
    case TPosition::CO1:
      return Memory::l0c;
    case TPosition::C2:
      return Memory::bias;
    case TPosition::C2PIPE2GM:
    case TPosition::C2PIPE2LOCAL:
      return Memory::fixpipe;
    default:
      return Memory::ub;
  }
}

// Which pipe fills a queue's buffers, and which empties them. Where that is not documented, all are ordered.
constexpr Route route_of(AscendC::TPosition from, AscendC::TPosition to) {
  using AscendC::TPosition;
  if (to == TPosition::VECIN && (from == to || from == TPosition::GM)) return {Pipe::copy_in, Pipe::vector};
  if (from == TPosition::VECOUT && (from == to || to == TPosition::GM)) return {Pipe::vector, Pipe::copy_out};
  if (from == TPosition::VECIN && to == TPosition::VECOUT) return {Pipe::copy_in, Pipe::copy_out};
  const auto is = [&](TPosition source, TPosition target) { return to == target && (from == to || from == source); };
  if (is(TPosition::GM, TPosition::A1) || is(TPosition::GM, TPosition::B1)) return {Pipe::copy_in, Pipe::load};
  if (is(TPosition::GM, TPosition::C1)) return {Pipe::copy_in, Pipe::all};  // for a bias, or for Fixpipe's scales
  if (is(TPosition::A1, TPosition::A2) || is(TPosition::B1, TPosition::B2) || is(TPosition::C1, TPosition::C2)) {
    return {Pipe::load, Pipe::cube};
  }
  if (from == TPosition::CO1 && (from == to || to == TPosition::CO2)) return {Pipe::cube, Pipe::fixpipe};
  return {Pipe::all, Pipe::all};
}

}  // namespace opsmith::emulator
