id: host-description
kind: incident
status: unreproduced
phases: [host_compile]
title: The operator's JSON has a type that msopgen refuses
symptom: >-
  [ERROR] The input or output type in the json file is not supported.
signs:
  - 'in the json file'
cause: A type or format is not among msopgen's names, or the lists differ in length.
fix: Use names such as float, float16, int32 and ND, with one format for each type.
