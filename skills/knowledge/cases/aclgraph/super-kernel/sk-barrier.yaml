id: sk-barrier
kind: knowledge
status: unreproduced
title: An all-core barrier breaks fusion
symptom: The super kernel stops at an operator with SyncAll and a smaller BlockDim
keywords: [superkernel, super kernel, super_kernel, syncall, blockdim, 全核同步]
cause: An operator with fewer blocks than the super kernel would hang at its barrier, so it is left out.
fix: Launch it with the super kernel's number of blocks, or remove the barrier.
