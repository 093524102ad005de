id: capture-copy
kind: knowledge
status: unreproduced
phases: [capture]
title: A copy to or from the host during capture
symptom: rtMemcpy execution failed, reason=the current capture mode does not support this operation
signs:
  - '\b107030\b|capture mode does not support|rtMemcpy'
cause: A synchronous copy cannot be recorded. .cpu(), .tolist() and a tensor made from a Python list all make one.
fix: Move it out of the captured code, and refresh a device buffer before each replay.
