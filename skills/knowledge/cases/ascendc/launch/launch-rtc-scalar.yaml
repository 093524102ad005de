id: launch-rtc-scalar
kind: incident
status: unreproduced
phases: [launch]
title: A bare Python number in an RTC launch
symptom: >-
  TypeError: kernel argument 3 is a Python int, which has no fixed size
signs:
  - 'kernel argument \d+ is a Python'
cause: The launcher cannot know the parameter's width.
fix: >-
  Wrap it as the kernel declares it: ctypes.c_int64(n), c_int32(n) or c_float(x).
