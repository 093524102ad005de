id: kernel-gm-qualifier
kind: incident
status: verified
phases: [kernel_compile]
title: A pointer loses __gm__
symptom: >-
  kernel/k.cpp:9:3: error: casting '__gm__ uint8_t *' to type 'float *' is not allowed in aicore function
signs:
  - 'casting .*__gm__|_cast from ''__gm__|keep its __gm__|(?:initialize|convert|assigning).*''__(?:gm|ubuf)__ [^'']*\*'''
  - 'no matching function for call to ''(?:AscendC::)?(?:SetGlobalBuffer)'''
  - 'member function for call to ''SetGlobalBuffer'''
cause: Global memory is an address space of its own, and every pointer into it must say so.
fix: >-
  Cast to __gm__ T*, and declare variables and parameters that way. To read a tiling struct, keep the qualifier and copy
  its fields.
reproduction:
  frame: kernel
  wrong: gx.SetGlobalBuffer(reinterpret_cast<float*>(in));
  right: gx.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(in));
