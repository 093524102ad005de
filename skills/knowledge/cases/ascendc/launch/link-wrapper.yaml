id: link-wrapper
kind: incident
status: unreproduced
phases: [link]
title: The launch wrapper is not found
symptom: >-
  ImportError: _add_ext.so: undefined symbol: _Z6add_dojPvS_S_l
signs:
  - 'undefined (symbol|reference)'
cause: >-
  The binding declares the wrapper otherwise than the kernel file defines it. A name that starts with _Z lacks extern
  "C". For a name of the toolkit or of torch, a library or its ABI is wrong.
fix: Mark both extern "C", with the same name and parameters. Keep the kernel in a .cpp file directly under kernel/.
