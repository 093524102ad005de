id: graph-sharding-hooks
kind: incident
status: unreproduced
phases: [torch_compile]
title: HSDP's hooks are traced
symptom: >-
  torch._dynamo.exc.InternalTorchDynamoError: AssertionError: the module is already tracked for mutation
signs:
  - 'tracked for mutation|_forward_pre_hook'
keywords: [HSDP, fully_shard]
cause: >-
  The pre-hook walks named_modules, so Dynamo reaches one module by two paths. The forward hook sets an attribute that
  cannot be hashed.
fix: Wrap both _forward_pre_hook and _forward_hook in torch._dynamo.disable, before fully_shard is called.
