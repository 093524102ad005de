id: fault-gm-address
kind: incident
status: verified
phases: [device_fault]
title: A global address that was never valid
symptom: >-
  errorStr: The MPU address access is invalid.
signs:
  - 'MPU address access is invalid|SetGlobalBuffer was not called|[GS]etValue overruns global'
cause: >-
  The tensor has no buffer, the kernel's parameters are not in the host's order, the workspace has size 0, or an index
  is wild.
fix: >-
  Call SetGlobalBuffer on every GlobalTensor. Compare the arguments one by one, and check indices that come from data or
  from unset tiling fields.
reproduction:
  frame: kernel
  wrong: |-
    GlobalTensor<float> bias;
    y.SetValue(0, bias.GetValue(0));
  right: |-
    GlobalTensor<float> bias;
    bias.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(in));
    y.SetValue(0, bias.GetValue(0));
