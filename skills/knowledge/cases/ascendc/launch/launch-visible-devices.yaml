id: launch-visible-devices
kind: incident
status: unreproduced
phases: [launch]
title: A device id that this process does not have
symptom: >-
  RuntimeError: set ASCEND_RT_VISIBLE_DEVICES:4 error, input data rang[0-2)
signs:
  - 'input data rang|\b(?:107001|207004)\b'
cause: The variable takes logical ids, counted from 0 over the devices that this container has, in ascending order.
fix: Use ids from 0, with no spaces. The process then numbers its devices from 0 again.
