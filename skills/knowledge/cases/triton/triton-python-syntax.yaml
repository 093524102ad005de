id: triton-python-syntax
kind: incident
status: verified
phases: [triton_compile]
title: The kernel uses Python that Triton lacks
symptom: >-
  CompilationError: add_generated.py:12: error: unsupported AST node type: Break
signs:
  - 'unsupported AST node type|Cannot have .return. statements|simultaneous multiple comparison|unsupported tensor index'
cause: >-
  Triton has no break, continue, return in a loop, chained comparison, or indexing of a block by a number.
fix: >-
  Guard the work with an if or a mask. Write a < b < c as (a < b) & (b < c), and pick an element with get_element or
  with tl.sum(tl.where(...)).
