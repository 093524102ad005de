id: kernel-tensor-members
kind: incident
status: verified
phases: [kernel_compile]
title: A member that a tensor does not have
symptom: >-
  kernel/k.cpp:9:3: error: no member named 'GetData' in 'AscendC::GlobalTensor<float>'
signs:
  - 'no member named ''\w+'' in ''(?:AscendC::)?(?:Local|Global)Tensor<'
cause: A tensor is a thin view, with no slicing, shape or arithmetic of its own.
fix: >-
  tensor[offset] is a view, GetValue and SetValue reach one element, GetPhyAddr the address, ReinterpretCast<U>()
  another type. A GlobalTensor starts with SetGlobalBuffer.
reproduction:
  frame: kernel
  wrong: DataCopy(x, gx.Slice(64, 64), 64);
  right: DataCopy(x, gx[64], 64);
