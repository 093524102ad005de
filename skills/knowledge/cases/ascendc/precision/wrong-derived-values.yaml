id: wrong-derived-values
kind: incident
status: unreproduced
phases: [precision]
title: Right on the operator's own values, and wrong on smaller, larger or negative ones
symptom: 'case 9 (derived from case 1, with very small values: float32[4, 64]): output 0: 256 of 256 elements are wrong'
signs:
  - 'derived from case \d+, with [\w ]*values'
cause: >-
  Small values show an eps that is missing or in the wrong place. Large ones show an Exp or a square that overflows.
  Negative ones show a maximum that starts from 0, or padding with zeros that is taken for data.
fix: >-
  Use every term of the reference's formula, compute in float, subtract the maximum before Exp, and start a maximum from
  minus infinity.
