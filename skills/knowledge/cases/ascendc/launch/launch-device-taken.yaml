id: launch-device-taken
kind: incident
status: unreproduced
phases: [launch]
title: Another container holds the card
symptom: dcmi model initialized failed, because the device is used. ret is -8020
signs:
  - 'device is used|-8020|Conflict open udevid'
cause: A process in another container or jail opened the card first, and until it lets go the driver refuses all other containers.
fix: >-
  End the other container's processes, mount only the cards that you use, or have an administrator turn on device-share.
