id: link-module-name
kind: incident
status: unreproduced
phases: [link]
title: The extension has another name than the import
symptom: >-
  ModuleNotFoundError: No module named '_add_ext'
signs:
  - 'No module named|module export function'
cause: Python looks for the name in PYBIND11_MODULE, which must also be that of the library.
fix: Import exactly that name. Import nothing else but torch, torch_npu and the standard library.
