id: graph-orig-mod
kind: incident
status: unreproduced
phases: [torch_compile]
title: accelerate expects _orig_mod
symptom: >-
  KeyError: '_orig_mod'
signs:
  - '_orig_mod'
keywords: [accelerator.prepare]
cause: >-
  Submodules were compiled directly, so has_compiled_regions is true, but only compile_regions() gives the top module an
  _orig_mod.
fix: Set model.__dict__["_orig_mod"] = model before accelerator.prepare reads the parameters.
