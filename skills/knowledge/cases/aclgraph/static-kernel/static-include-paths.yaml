id: static-include-paths
kind: incident
status: unreproduced
phases: [torch_compile, kernel_compile]
title: Includes are not found in static compilation
symptom: >-
  static_kernel: op_kernel/a.h:3:10: fatal error: 'arch35/util.h' file not found
signs:
  - '''(?:arch\d+|\.\./)[^'']*'' file not found'
keywords: [OPC, PRECOMPILE]
cause: >-
  The operator compiler precompiles from another folder, where relative paths such as arch35/ and ../../common/ do not
  hold.
fix: >-
  Guard each with #if __has_include and give the installed path, op_kernel/ included, as the fallback. Ship every header
  in the package.
