id: host-shape-reference
kind: incident
status: verified
phases: [host_compile]
title: A shape taken as a pointer, or as ge::Shape
symptom: >-
  op_host/k.cpp:9:3: error: cannot convert 'const gert::Shape' to 'const gert::Shape*' in initialization
signs:
  - 'convert ''(?:const )?gert::Shape\*?'' to ''(?:const )?ge(?:rt)?::Shape|(?:deduce|initialization of).*(?:Get(?:Origin|Storage)Shape|gert::Shape)|(?:non-)?pointer type ''(?:const )?gert::(?:Storage)?Shape'
cause: >-
  GetStorageShape and GetOriginShape return a reference to a gert::Shape, while GetInputShape returns a pointer.
  ge::Shape is another class.
fix: >-
  const gert::Shape& s = context->GetInputShape(0)->GetStorageShape(), then s.GetDim(0). Use -> on what GetInputShape
  returns.
reproduction:
  frame: host
  wrong: const gert::Shape* shape = context->GetInputShape(0)->GetStorageShape();
  right: const gert::Shape* shape = &context->GetInputShape(0)->GetStorageShape();
