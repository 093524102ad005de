id: capture-wait-without-record
kind: incident
status: unreproduced
phases: [capture]
title: A stream waits for an event that was never recorded
symptom: rtStreamWaitEvent execution failed, runtime result = 107024
signs:
  - '\b107024\b'
keywords: [wait_stream, rtStreamWaitEvent]
cause: wait_stream runs on a path where the side stream got no work, such as a layer with no shared experts.
fix: Put the wait under the same condition as the work.
