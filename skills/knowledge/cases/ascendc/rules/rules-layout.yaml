id: rules-layout
kind: incident
status: unreproduced
phases: [submission]
title: The files fit no layout
symptom: |-
  NO_CANDIDATE (backend: emulator)
  kernel/ fits no layout. It must hold one of:
signs:
  - 'NO_CANDIDATE|fits no layout|there is no kernel|has no (PYBIND11_MODULE|TORCH_LIBRARY)|no operator is registered'
cause: Only model_new_ascendc.py and kernel/, directly in the workspace, are judged.
fix: Copy the example of the skill that your instructions name, and keep its file names.
