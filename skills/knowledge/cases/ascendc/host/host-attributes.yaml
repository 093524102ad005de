id: host-attributes
kind: incident
status: verified
phases: [host_compile]
title: An attribute declared or read with an invented call
symptom: >-
  op_host/k.cpp:9:3: error: 'class ops::OpAttrDef' has no member named 'Int64'
signs:
  - 'OpAttrDef|RuntimeAttrs|ContinuousVector|(?:invalid conversion from|cannot convert) ''const (?:int64_t|long int|float|bool)\*'''
cause: Attributes are declared as Int, Float, Bool, String or ListInt, and are read by position, through a pointer.
fix: >-
  Declare Attr("k").AttrType(OPTIONAL).Int(1). Read *context->GetAttrs()->GetAttrPointer<int64_t>(0), or GetInt,
  GetFloat, GetBool and GetListInt, which return pointers too.
reproduction:
  frame: host
  wrong: op.Attr("axis").AttrType(ops::OPTIONAL).Int64(1);
  right: op.Attr("axis").AttrType(ops::OPTIONAL).Int(1);
