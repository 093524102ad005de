id: launch-binding-arguments
kind: incident
status: unreproduced
phases: [launch]
title: forward calls the binding with other arguments than it takes
symptom: >-
  TypeError: run(): incompatible function arguments. The following argument types are supported:
signs:
  - 'incompatible function arguments'
cause: >-
  Their number or types differ: often a tuple for an int, a float for an int, None for a tensor, or a list for
  c10::List.
fix: >-
  Compare "supported" with "Invoked with". Take std::vector<int64_t> for a list, double for a float, and
  c10::optional<at::Tensor> for what may be None.
