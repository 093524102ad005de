id: host-storage-shape
kind: incident
status: verified
phases: [host_compile]
title: gert::StorageShape mixed up with gert::Shape
symptom: >-
  op_host/k.cpp:9:3: error: cannot convert 'const gert::StorageShape*' to 'const gert::Shape*' in initialization
signs:
  - 'convert ''[^'']*gert::StorageShape[^'']*'' to|convert ''[^'']*gert::Shape[^'']*'' to ''[^'']*StorageShape|gert::StorageShape'' has no member|gert::Shape'' has no member named ''Get(?:Origin|Storage)Shape'
cause: >-
  In a tiling function GetInputShape gives a StorageShape*, which holds two shapes and has no dimensions itself. In
  shape inference it gives a plain Shape*.
fix: >-
  Tiling: const gert::Shape& s = context->GetInputShape(0)->GetStorageShape(). Inference: const gert::Shape* s =
  context->GetInputShape(0).
reproduction:
  frame: host
  wrong: const gert::Shape* shape = context->GetInputShape(0);
  right: const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
