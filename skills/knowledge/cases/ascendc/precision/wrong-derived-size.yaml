id: wrong-derived-size
kind: incident
status: unreproduced
phases: [precision, device_fault]
title: Right at the operator's own sizes, and wrong at another
symptom: 'case 14 (derived from case 3, with long rows: float32[102400]): output 0: 54442 of 102400 elements are wrong'
signs:
  - 'derived from case \d+, with [\w ]*(sizes|rows|tiles|axis)'
cause: >-
  The kernel assumes something of the shape: that a length is a multiple of 32 bytes or of the tile, that a row fits in UB,
  or that there are no more rows than blocks, or no fewer.
fix: >-
  The words after "with" name the assumption. Loop over the tiles of a row and over the rows of a block, and move the last,
  short tile with DataCopyPad.
