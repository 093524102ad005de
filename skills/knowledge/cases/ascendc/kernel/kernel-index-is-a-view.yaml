id: kernel-index-is-a-view
kind: incident
status: verified
phases: [kernel_compile]
title: tensor[i] used as a value
symptom: >-
  kernel/k.cpp:9:3: error: no viable conversion from 'AscendC::LocalTensor<float>' to 'float'
signs:
  - '(?:no viable conversion from|invalid operands to binary expression|from incompatible type|cannot convert|call to object of type|to functional-style cast from|static_cast from).*(?:Local|Global)Tensor<|no viable overloaded ''[-+*/]?=''|is_tensorTrait|SymbolOverride'
cause: tensor[i] is a view that starts i elements on, not an element, so arithmetic on it makes no number.
fix: >-
  Read with tensor.GetValue(i), and write with tensor.SetValue(i, value). Better, use a vector call on the whole tile.
reproduction:
  frame: kernel
  wrong: const float first = x[0];
  right: const float first = x.GetValue(0);
