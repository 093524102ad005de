id: host-shape-members
kind: incident
status: verified
phases: [host_compile]
title: A member that gert::Shape does not have
symptom: >-
  op_host/k.cpp:9:3: error: 'const struct gert::Shape' has no member named 'GetDims'
signs:
  - 'gert::Shape'' has no member|call to ''gert::Shape::'
cause: gert::Shape is a fixed array of dimensions, with no vector to get or to build it from.
fix: >-
  Read with GetDimNum(), GetDim(i) and GetShapeSize(). Write with SetDimNum(n) and SetDim(i, v), or assign another
  shape.
reproduction:
  frame: host
  wrong: const auto dims = inference->GetInputShape(0)->GetDims();
  right: const int64_t rows = inference->GetInputShape(0)->GetDim(0);
