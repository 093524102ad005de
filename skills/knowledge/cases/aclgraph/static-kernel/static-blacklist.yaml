id: static-blacklist
kind: knowledge
status: unreproduced
title: The operator is barred from static kernels
symptom: An MC2 operator is on the blacklist and gets no static kernel
keywords: [static kernel, 静态, blacklist, 黑名单, MC2]
cause: aclnn keeps a blacklist, with the MC2 operators and some AscendC ones.
fix: Expect it to run dynamically; only its owner can take it off the list.
