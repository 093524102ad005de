id: sk-static-launch
kind: incident
status: unreproduced
title: Static and super kernels together fail at launch
symptom: With static kernel and super kernel both on, launchKernel fails its check
keywords: [superkernel, super kernel, super_kernel, launchKernel, sqe]
cause: The runtime checks a refreshed task entry by other rules than a launch. The cure lies in the runtime.
fix: Turn one of the two off for that scope.
