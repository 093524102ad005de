id: launch-device-taken
kind: incident
status: verified
phases: [launch]
title: Another container holds the card
symptom: dcmi model initialized failed, because the device is used. ret is -8020
signs:
  - 'device is used|-8020|Conflict open udevid'
cause: The driver gives a device to one mount namespace at a time.
fix: >-
  End the other container's processes, mount only the cards that you use, or have an administrator turn on device-share.
