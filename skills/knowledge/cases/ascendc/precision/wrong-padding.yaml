id: wrong-padding
kind: incident
status: verified
phases: [precision]
title: The padding is not the value asked for
symptom: |-
  case 1 (float32[100]): 4 of 100 elements are wrong, scattered from [1] to [9]
  Note: k.cpp:9: DataCopyPad fills with the first element, not with paddingValue
signs:
  - 'not with paddingValue'
cause: With both paddings 0, DataCopyPad fills the last block with the chunk's first element.
fix: Set rightPadding to the elements that are missing from 32 bytes, or pass the true count to what follows.
reproduction:
  frame: kernel
  wrong: DataCopyPad(x, gx, DataCopyExtParams{1, 400, 0, 0, 0}, DataCopyPadExtParams<float>{true, 0, 0, 0.0f});
  right: DataCopyPad(x, gx, DataCopyExtParams{1, 400, 0, 0, 0}, DataCopyPadExtParams<float>{true, 0, 4, 0.0f});
