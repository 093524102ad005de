id: link-rtc-name
kind: incident
status: unreproduced
phases: [link]
title: RTC cannot find the kernel
symptom: >-
  RtcError: aclrtBinaryGetFunction failed with error 107000
signs:
  - 'aclrtBinaryGetFunction'
cause: A plain kernel is found by its symbol, which is mangled unless it is extern "C".
fix: Mark it extern "C" and check the spelling. Give a template an extern "C" kernel for each type.
