id: kernel-unsigned-cast
kind: incident
status: verified
phases: [kernel_compile]
title: A cast between a float and an unsigned integer
symptom: >-
  kernel/k.cpp:9:3: error: cast between floating and unsigned integer variable is not allowed in aicore function
signs:
  - 'cast between floating and unsigned'
cause: >-
  The scalar unit converts only signed integers. Lengths and tiling fields are usually uint32_t, so dividing by one
  trips this.
fix: >-
  Go through int32_t: static_cast<float>(static_cast<int32_t>(n)). Or work out the float on the host and pass it.
reproduction:
  frame: kernel
  wrong: Muls(y, x, 1.0f / static_cast<float>(n), 256);
  right: Muls(y, x, 1.0f / static_cast<float>(static_cast<int32_t>(n)), 256);
