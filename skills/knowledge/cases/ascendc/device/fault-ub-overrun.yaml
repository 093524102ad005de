id: fault-ub-overrun
kind: incident
status: verified
phases: [device_fault]
title: A call runs past its UB buffer
symptom: >-
  errorStr: The write address of the MTE instruction is out of range.
signs:
  - 'overruns its UB buffer|write address of the MTE instruction is out of range|ub address out of bounds'
cause: >-
  The count is larger than the buffer. InitBuffer takes bytes and vector calls take elements; a Cast to float needs
  twice the room.
fix: Size each buffer as tile x sizeof(its own type), and clamp each count to the tile.
reproduction:
  frame: kernel
  wrong: |-
    pipe.InitBuffer(spare, 256);
    Abs(spare.Get<float>(), x, 256);
  right: |-
    pipe.InitBuffer(spare, 256 * sizeof(float));
    Abs(spare.Get<float>(), x, 256);
