id: static-cleaned-away
kind: knowledge
status: unreproduced
title: The static package has gone
symptom: opp/static_kernel is empty after another process ended
signs:
  - 'opp/static_kernel'
keywords: [static kernel, 静态]
cause: torch_npu clears opp/static_kernel/ when its process ends.
fix: Look while the process lives, and do not let two services share that folder.
