id: host-tiling-accessors
kind: incident
status: verified
phases: [host_compile]
title: A tiling field used as a plain member
symptom: >-
  op_host/k.cpp:9:3: error: 'class optiling::Tiling' has no member named 'count'; did you mean 'uint32_t
  optiling::Tiling::count_'?
signs:
  - 'optiling::\w+'' has no member named ''(?:[^sg]|s[^e]|se[^t]|set[^_]|g[^e])|optiling::\w+::\w+_'' is private'
cause: >-
  On the host, TILING_DATA_FIELD_DEF makes a private field with two accessors. Only the kernel sees plain fields.
fix: >-
  Write tiling.set_count(n) and tiling.get_count(), with the field's own spelling. If they are missing too, the field is
  not in the header that this file includes.
reproduction:
  frame: host
  wrong: tiling.count = 8;
  right: tiling.set_count(8);
