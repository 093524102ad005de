id: sk-tbe
kind: knowledge
status: unreproduced
title: A TBE or TIK operator breaks fusion
symptom: The super kernel stops at a TBE operator
keywords: [superkernel, super kernel, super_kernel, TBE, TIK]
cause: Only AscendC operators can be fused.
fix: Port it to AscendC, or end the scope before it.
