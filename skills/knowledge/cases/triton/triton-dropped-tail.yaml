id: triton-dropped-tail
kind: incident
status: verified
phases: [triton_precision]
title: The last elements are wrong
symptom: >-
  case 1 (float32[100]): 4 of 100 elements are wrong, in the tail: all among the last 4
signs:
  - 'in the tail: |at the end of (every|\d+ of)'
cause: >-
  The grid or a loop rounds the number of tiles down, or one tile is taken to cover a whole row.
fix: >-
  Count tiles with triton.cdiv, loop until the end, and mask the last tile.
