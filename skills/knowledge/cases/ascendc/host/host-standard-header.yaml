id: host-standard-header
kind: incident
status: verified
phases: [host_compile]
title: A standard name without its header
symptom: >-
  op_host/k.cpp:9:3: error: 'sqrtf' was not declared in this scope
signs:
  - '''(?:sqrt|ceil|floor|pow|exp|log|fabs|round|string|vector|memcpy|printf|min|max)f?'' (?:was not declared|does not name)|is not a member of ''std''|in namespace ''std'''
cause: The toolkit's headers bring in little of the standard library, and an operator project may be built as C++11.
fix: >-
  Include <cmath>, <algorithm>, <vector> or <string>, and write std::. Write out what came later, such as std::gcd.
reproduction:
  frame: host
  wrong: tiling.set_count(std::gcd(8, 12));
  right: tiling.set_count(4);
