id: host-python-literal
kind: incident
status: verified
phases: [host_compile]
title: Python's literals in C++
symptom: >-
  op_host/k.cpp:9:3: error: 'True' was not declared in this scope
signs:
  - '''(?:True|False|None)'' was not declared|identifier ''(?:True|False|None)'''
  - '\.List\w+\(\[|\(\[-?\d+(?:, ?-?\d+)*\]\)'
cause: >-
  A default was copied from the PyTorch model as it stood: True, None or [3, 3].
fix: >-
  Write true, false and {3, 3}, as in Attr("size").AttrType(OPTIONAL).ListInt({3, 3}). For None, choose a value that
  stands for it.
reproduction:
  frame: host
  wrong: op.Attr("size").AttrType(ops::OPTIONAL).ListInt([3, 3]);
  right: op.Attr("size").AttrType(ops::OPTIONAL).ListInt({3, 3});
