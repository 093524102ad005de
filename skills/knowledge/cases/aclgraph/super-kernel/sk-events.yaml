id: sk-events
kind: knowledge
status: unreproduced
title: An event wait breaks fusion
symptom: The super kernel stops at an Event Wait
keywords: [superkernel, super kernel, super_kernel, event wait, notify]
cause: >-
  A wait inside the kernel holds the cores, so fusion ends wherever the notify might need them. External and memory
  events end it too.
fix: This prevents a deadlock. Move the wait to the edge of the scope.
