// What the parts of an Atlas A2 or A3 core take, in cycles and in bytes a cycle. chips.hpp has what differs by chip.
// Each figure names its source, and docs/speed.md says what those are. "Fitted" means to published timings.
#pragma once

#include <cstdint>

namespace opsmith::emulator::figures {

// The scalar unit. Fitted, from the Add sample and from model-written kernels.
constexpr double integer_operation = 0.7;
constexpr double float_operation = 2;
constexpr double division = 28;
constexpr double branch = 5.5;
constexpr double local_element = 5.5;
constexpr double global_element = 1.5;
constexpr double lone_miss = 128;
constexpr double following_miss = 42;

// What the scalar unit spends on other pipes. The first two fit the Add sample, and the last is a guess.
constexpr double issue = 3;  // of a call to another pipe
constexpr double flag = 1;
constexpr double queue_step = 12;

// Synchronisation. No figure is public, so these are guesses.
constexpr double flag_latency = 10;
constexpr double cross_core_latency = 400;

// The vector unit. The Add sample takes 2r + 22 cycles for r repeats, and r + 23 without bank conflicts.
constexpr double vector_instruction = 22;
constexpr double read_write_conflict = 1.8;  // cycles for a repeat; the bank_conflict_ub sample

// One core's copies.
constexpr double copy_interval = 21;       // the data_copy sample
constexpr double load_rate = 125;          // from L2 to UB; mskpp
constexpr double cube_load_rate = 143;     // from L2 to L1; msopprof
constexpr double miss_rate = 47;           // from HBM; mskpp
constexpr double store_rate = 66;          // mskpp
constexpr double fixpipe_rate = 113;       // msopprof
constexpr double hit_latency = 200;        // mskpp
constexpr double miss_latency = 350;       // the Add sample
constexpr double store_latency = 170;      // the Add sample
constexpr double burst_interval = 4;       // the matmul sample
constexpr int64_t l2_line_bytes = 512;     // msopprof
constexpr int64_t least_burst_bytes = 64;  // a guess
constexpr int64_t bytes_for_a_burst = 10;  // on top of its own; the data_copy sample

// The cube core. The vendor's tables.
constexpr double l0a_rate = 256;
constexpr double l0b_rate = 128;
constexpr double cube_instruction = 20;  // a guess

// The Matmul object. Fitted to the matmul sample.
constexpr double matmul_request = 1500;       // a guess
constexpr double plain_matmul_waiting = 0.6;  // the share of late loads that the Norm template does not hide
constexpr double matmul_step = 300;           // of its scalar unit, for each base block

// A launch, in microseconds. The samples' Task Duration less their time on the cores.
constexpr double launch_microseconds = 1;
constexpr double launch_microseconds_per_core = 0.08;
constexpr double block_start = 300;  // cycles; a guess

// The share of the nominal rates that all cores together sustain. The data_copy sample, and vTriton.
constexpr double hbm_efficiency = 0.835;
constexpr double l2_efficiency = 0.75;
constexpr double shared_uncached_reads = 1.5;  // times slower, where all cores read one tensor past L2
constexpr double uncached_reads_in_step = 2.4;
constexpr double host_link_bytes_per_microsecond = 32e3;  // PCIe 4.0 x16, nominal

}  // namespace opsmith::emulator::figures
