id: kernel-message-missing
kind: knowledge
status: unreproduced
phases: [kernel_compile]
title: The build says only that the kernel failed
symptom: >-
  RuntimeError: Kernel Compilation Error: OpType AddCustom Kernel File op_kernel/add_custom.cpp!
signs:
  - '^[^\n]*Kernel Compilation Error[^\n]*\n*\z'
cause: The operator build hands the compiler's message to the runtime's log, and prints only its own.
fix: >-
  Build again with ASCEND_SLOG_PRINT_TO_STDOUT=1, and look for the first "error:". Check too that the kernel is named as
  its file is.
