id: static-slower-attention
kind: incident
status: unreproduced
title: Attention is slower with static kernels
symptom: FusedInferAttentionSink is slower with static kernel on
signs:
  - 'FusedInferAttentionSink|sink_meta'
keywords: [static kernel, 静态, attention_metadata, 劣化]
cause: >-
  The compile pass before capture filled the attention metadata cache, so capture skipped the step that prepares it.
fix: Do not share that cache between compilation and capture.
