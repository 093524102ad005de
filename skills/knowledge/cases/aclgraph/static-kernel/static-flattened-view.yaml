id: static-flattened-view
kind: incident
status: unreproduced
title: A view is one-dimensional in static compilation
symptom: With static kernel on, an operator's input dim check fails after CreateView
signs:
  - 'CreateView|\bisView\b'
keywords: [static kernel, 静态, storageshape]
cause: >-
  CreateView flattens the storage shape on the static path, and isView answers differently there, so the operator's
  check of dimensions fails.
fix: Have the operator check the view's shape, or pass a contiguous tensor that is no view.
