id: tool-runtime-log
kind: knowledge
status: unreproduced
title: Getting the runtime's log
symptom: Where is the plog, and how do I turn it on?
signs:
  - '(?i:(where|how|turn on|enable|开启|打开).*plog|plog.*(在哪|怎么|开启))'
cause: The runtime writes to files, under ASCEND_PROCESS_LOG_PATH or ~/ascend/log, in debug/plog/.
fix: >-
  ASCEND_GLOBAL_LOG_LEVEL=1 says more, and ASCEND_SLOG_PRINT_TO_STDOUT=1 prints it (ASCEND_LOG_PRINT_TO_STDOUT from CANN
  9.2). Look for the first [ERROR], and for errorStr.
