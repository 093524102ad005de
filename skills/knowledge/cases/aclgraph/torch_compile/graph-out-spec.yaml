id: graph-out-spec
kind: incident
status: unverified
phases: [torch_compile]
title: AOT's output specs differ, with several sizes and MTP
symptom: >-
  AssertionError: out_spec != out_desc_spec
signs:
  - 'out_desc_spec'
keywords: [MTP, AOT]
cause: >-
  Seen at start-up when several graph sizes, compilation and multi-token prediction are all on. The cause has not been
  found.
fix: >-
  Take the three apart: run with one size, or without MTP, and keep the combination that starts.
