id: slow-scalar-loop
kind: knowledge
status: unreproduced
phases: [performance]
title: A loop over elements
symptom: My kernel is too slow, and uses GetValue and SetValue in a loop
keywords: [GetValue, SetValue, scalar, slow]
cause: >-
  The scalar unit handles one element in the time that the vector unit handles 64, and each access to global memory
  waits.
fix: Copy whole tiles, and use vector calls. Replace a branch by Compare and Select, and an index loop by Gather.
