id: launch-no-blocks
kind: incident
status: unreproduced
phases: [launch]
title: A launch with no blocks
symptom: >-
  RuntimeError: the launch asks for 0 blocks
signs:
  - 'asks for \d+ blocks|count must be from 1 to'
cause: The count was rounded down to 0 for a small input, or the input is empty.
fix: Round up, cap at the number of cores, and return before the launch when there are no elements.
