id: capture-stream-not-joined
kind: incident
status: unreproduced
phases: [capture]
title: A side stream never returns to the main one
symptom: >-
  RuntimeError: capture_end failed: a stream of the capture is not joined
signs:
  - 'not joined|unjoined|\b107025\b'
keywords: [未回归]
cause: Every stream that branches off during capture must be waited for before it ends.
fix: Call main.wait_stream(side) on every path that used the side stream.
