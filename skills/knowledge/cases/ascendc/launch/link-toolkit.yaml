id: link-toolkit
kind: incident
status: unreproduced
phases: [link]
title: A library of the toolkit is not found
symptom: >-
  ImportError: libascendcl.so: cannot open shared object file: No such file or directory
signs:
  - 'cannot open shared object|cannot find -l'
cause: The toolkit or the driver is not on the loader's path.
fix: >-
  Source the toolkit's set_env.sh, and import torch and torch_npu before the extension. libascend_hal.so is the
  driver's: mount it into the container.
