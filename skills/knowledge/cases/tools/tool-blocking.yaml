id: tool-blocking
kind: knowledge
status: unreproduced
title: The stack names the wrong operator
symptom: >-
  RuntimeError: Since the operator is called asynchronously, the stacktrace may be inaccurate
signs:
  - 'called asynchronously|Inner error is reported as above'
cause: Launches are queued, so an error shows at a later call.
fix: Run eagerly with ASCEND_LAUNCH_BLOCKING=1. Capture cannot wait for the device, so unset it for graphs.
