id: launch-python
kind: knowledge
status: unreproduced
phases: [launch]
title: An exception in the model's own Python
symptom: >-
  TypeError: forward() takes 2 positional arguments but 3 were given
signs:
  - '(?:Name|Attribute|Type|Index|ZeroDivision)Error: |name ''\w+'' is not defined|has no attribute'
cause: ModelNew does not take what Model takes, misses an import, or calls a name that the binding does not export.
fix: Copy the signatures of __init__ and forward from the reference, with their defaults, and return what it returns.
