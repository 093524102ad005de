id: sk-host-tiling
kind: knowledge
status: unreproduced
title: Attention with host tiling breaks fusion
symptom: The super kernel stops at flash attention, whose host tiling refreshes the SQE
keywords: [superkernel, super kernel, super_kernel, SQE, host tiling]
cause: A fused kernel cannot have its task entry refreshed from the host.
fix: Split the operator into an AICPU tiling step and an AI core kernel.
