id: replay-shared-parameters
kind: incident
status: unreproduced
phases: [runtime]
title: Wrappers share their graph parameters
symptom: >-
  RuntimeError: The handle only can be updated by one stream
signs:
  - 'only can be updated by one stream'
keywords: [graph_params, MTP]
cause: >-
  The main model and the MTP wrapper use one global graph_params, so after wake-up two streams update one handle.
fix: Keep graph_params apart, by layer name.
