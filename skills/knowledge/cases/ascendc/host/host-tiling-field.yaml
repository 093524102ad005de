id: host-tiling-field
kind: incident
status: verified
phases: [host_compile]
title: A tiling field that the struct lacks
symptom: >-
  op_host/k.cpp:9:3: error: 'class optiling::Tiling' has no member named 'set_totalLength'
signs:
  - 'optiling::\w+'' has no member named ''(?:[sg]et_|SaveToBuffer|GetDataSize)'
cause: >-
  The field is not between BEGIN_TILING_DATA_DEF and END_TILING_DATA_DEF, or the file includes another tiling header,
  such as the one that msopgen generated.
fix: >-
  Add TILING_DATA_FIELD_DEF(type, name) with the same spelling. Check that the #include names the file that you edited,
  and delete the stale one.
reproduction:
  frame: host
  wrong: tiling.set_totalLength(8);
  right: tiling.set_count(8);
