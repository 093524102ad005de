id: static-not-used
kind: knowledge
status: unreproduced
title: A static kernel does not run
symptom: The static kernel does not run on the card, or fails to load
signs:
  - '(?i:static[_ ]kernel.*(not (run|used|load|found|take)|fails? to load))|静态.*(不上板|不生效|未生效|加载失败)'
keywords: [static kernel, 静态]
cause: >-
  The operator is on aclnn's blacklist, its shape, dtype, format, attributes or core limit differ from those compiled,
  or the package has been cleaned away.
fix: Follow the steps of the aclgraph-static-kernel skill, in order.
