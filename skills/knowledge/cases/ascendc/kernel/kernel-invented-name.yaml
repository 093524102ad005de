id: kernel-invented-name
kind: knowledge
status: verified
phases: [kernel_compile]
title: A name that AscendC does not have
symptom: >-
  kernel/k.cpp:9:3: error: no member named 'VecCopy' in namespace 'AscendC'
signs:
  - 'no (?:member|template|type) named ''\w+'' in (?:namespace )?''AscendC(?:::\w+)?'''
cause: >-
  The name is invented or misspelt, or it is not in that namespace: half, bfloat16_t, PIPE_V and EVENT_ID0 are global.
fix: Look it up in the ascendc-api skill or in the headers. Do not try another guess.
reproduction:
  frame: kernel
  wrong: AscendC::VecCopy(y, x, 256);
  right: AscendC::DataCopy(y, x, 256);
