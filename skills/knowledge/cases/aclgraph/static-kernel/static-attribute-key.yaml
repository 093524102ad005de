id: static-attribute-key
kind: incident
status: unreproduced
title: The static kernel is built but never chosen
symptom: The static kernel compiled, but the simplifiedKey does not match
signs:
  - 'simplifiedKey'
keywords: [static kernel, 静态, double]
cause: >-
  A handwritten framework adapter passed a double attribute where the operator has a float, so the key at run time
  differs from the compiled one.
fix: Convert the attribute to float in the adapter.
