id: replay-shared-recapture-flag
kind: incident
status: unreproduced
phases: [runtime, capture]
title: Only one wrapper recaptures after wake-up
symptom: After sleep and wakeup the MTP wrapper replays its old aclgraph and recapture fails
signs:
  - '(?i:recapture)|重捕获'
keywords: [wakeup, wake_up, MTP, sleep]
cause: >-
  One global flag asks for recapture, and the first wrapper clears it, so the others replay graphs whose memory is gone.
fix: Keep the flag for each wrapper, or clear it only when all have captured.
