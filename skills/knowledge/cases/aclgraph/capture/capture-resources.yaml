id: capture-resources
kind: knowledge
status: unreproduced
phases: [capture]
title: Capture runs out of streams or events
symptom: >-
  RuntimeError: capture failed: stream resources are insufficient
signs:
  - 'resources are insufficient|capture stream failed|resource alloc fail'
keywords: [资源耗尽]
cause: Each captured shape holds streams and events of its own, so changing shapes or many sizes use them up.
fix: Capture fewer sizes, and pad inputs up to them.
