id: link-duplicate
kind: incident
status: unreproduced
phases: [link]
title: A function defined in two objects
symptom: >-
  ld: b.o: multiple definition of `helper'
signs:
  - 'multiple definition|duplicate symbol'
cause: A header defines it and two files include that header, or an old copy of a kernel file is still there.
fix: Mark it inline, or delete the old file.
