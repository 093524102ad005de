id: replay-core-limit-scope
kind: incident
status: unreproduced
title: limit_core_num does not reach inside a wrapped operator
symptom: limit_core_num has no effect since the whole forward was wrapped as one operator
signs:
  - 'limit_core_num'
keywords: [控核]
cause: The limit applies to AscendC operators, and does not pass into one large operator that wraps the forward pass.
fix: Set the limit inside the wrapper, around the operators that it is meant for.
