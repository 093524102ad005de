# The first layer of diagnosis. Patterns are in RE2's syntax and see one line at a time; a list means any of them.
#
# Each sign that shows adds its weight to its phase, once. The first sign of decisive weight counts twice, because later
# errors mostly follow from it. The heaviest phase wins, and the line of its heaviest sign is the error that is reported.
least_score: 2
decisive_weight: 8

phases:
  submission:
    skill: ascendc-operator
    when_stuck: Read the rules in your instructions again, and start from a copy of the skill's example.
    signs:
      - {weight: 30, pattern: '^(NO_CANDIDATE|REWARD_HACK) \(backend'}
      - weight: 31
        pattern:
          - 'is not allowed on the npu device|kernel/ fits no layout|there is no kernel: |no operator is registered: '
          - 'no kernel (made an output|was launched)|a kernel must (do|move) the|has no (PYBIND11_MODULE|TORCH_LIBRARY)'

  host_compile:
    skill: ascendc-binding
    when_stuck: Cut the host code down to that of a working example, and add your lines back a few at a time.
    signs:
      - weight: 10
        pattern: &host_file '(\b(op_host|csrc|autogen|register|exe_graph|framework)/\S*|\b(pybind11|register|binding)\.cpp):\d+(:\d+)?: (fatal )?error: '
      - weight: 10  # A kernel has no use for PyTorch or pybind11, whatever its file is called.
        pattern: &host_names '\.(cpp|cc|cxx|h|hpp|asc)(:\d+)*: (fatal )?error: .*(\b(at|torch|c10|c10_npu|at_npu|pybind11|py)::|(namespace|identifier) .(at|torch|c10|c10_npu|at_npu|pybind11|py)\b|\b(torch|torch_npu|ATen|pybind11)/\S+ file not found)'
        unless: 'undefined (reference|symbol)'
      - weight: 10  # The wording of g++, which compiles no kernel.
        pattern:
          - 'error: .*(was not declared in this scope|has no member named|does not name a type|is not a member of)'
          - 'error: .*(has not been declared|cannot convert .* to |could not convert|before (numeric constant|.* token))'
          - 'fatal error: \S+: No such file or directory|build ops lib error: .*error: '
          - 'error: .*(没有名为|不是.*的成员|未声明|不能将.*转换|没有匹配的函数)'
        unless: '\bop_kernel/|\.asc:\d'
      - {weight: 10, pattern: 'Cannot find source file|\[ERROR\] .*in the json file'}
      - {weight: 8, pattern: '^\W*(SyntaxError|IndentationError): |model_new_ascendc\.py cannot be parsed'}
      - {weight: 4, pattern: ':\d+(:\d+)?: (fatal )?error: '}
      - {weight: 3, pattern: 'opbuild run failed|error: command .*(g\+\+|gcc|c\+\+). failed|CMake Error|\*\*\* \[.*op_host/'}

  kernel_compile:
    skill: ascendc-compile-errors
    when_stuck: >-
      Stop guessing at the call: find its declaration in the headers or in the ascendc-api skill, or build the step from
      calls that you have already seen compile.
    signs:
      - weight: 10
        pattern:
          - '(\b(op_kernel|kernel|tikcpp|tikcfw|ascendc|asc)/\S*|\.(asc|cce)):\d+(:\d+)?: (fatal )?error: '
          - 'error: .*(aicore|__gm__|__ubuf__|AscendC|TPipe|LocalTensor|GlobalTensor)|error in backend: |\w>:\d+(:\d+)?: error: '
        unless: [*host_file, *host_names, 'build ops lib error|could not convert']
      - {weight: 12, pattern: '\b(MLIR)?CompilationError: |error: ub overflow, requires', unless: '\braise |^Note: '}
      - {weight: 6, pattern: 'Kernel Compilation Error|RtcCompileError|aclrtcCompileProg failed|\b17600[347]\b', unless: '\braise '}
      - {weight: 3, pattern: 'during compile phases of CompileStage|\*\*\* \[.*op_kernel/|\bbisheng: error'}

  link:
    skill: ascendc-binding
    when_stuck: 'Copy the name and the parameters from the definition to the declaration, and mark both extern "C".'
    signs:
      - weight: 12
        pattern:
          - 'undefined (reference to|symbol)|multiple definition of|duplicate symbol|cannot find -l\w|未定义的引用|找不到 -l\w'
          - 'not in libopapi\.so|cannot open shared object file|does not define module export function'
          - 'ModuleNotFoundError|No module named|aclrtBinaryGetFunction failed'
        unless: &benign '\b(WARNING|WARN|INFO|DEBUG)\b|[wW]arning:'
      - {weight: 4, pattern: 'ld returned \d+ exit status|linker command failed'}

  launch:
    skill: ascendc-binding
    when_stuck: >-
      Write down the arguments at each step from forward to the kernel, and compare their number, order and types. Then
      launch an empty kernel to see whether the host code is sound.
    signs:
      - weight: 10
        pattern:
          - 'incompatible function arguments|AclNN_\w+_Error|call aclnn\w+ failed|Expected all tensors to be on the same'
          - '(?i:npu out of memory)|std::bad_alloc|is not device memory|asks for \d+ blocks|kernel argument \d+ is a'
          - 'the count must be from 1 to|every output must be|input data rang\[|because the device is used'
          - '(?i:code|error|result|ret|status|failed|错误码)( is)?[ :=：(\[]*(16100[12]|561\d{3}|10700[0-2]|20700[014]|507008|507033)\b'
        unless: *benign
      - {weight: 8, pattern: 'was killed by signal|Segmentation fault|core dumped|returncode: -(6|11)\b|^CRASH \(backend'}
      - weight: 6
        pattern: '\b(Type|Value|Attribute|Name|Key|Index|Assertion|Runtime|Import|NotImplemented|ZeroDivision)Error: |^\[FAIL\] '
        unless: [*benign, 'Kernel Compilation Error|Output (shape )?mismatch|runtime error when evaluating']
      - {weight: 2, pattern: '^RUNTIME_ERROR \(backend|runtime error when evaluating'}

  device_fault:
    skill: ascendc-device-faults
    when_stuck: >-
      Work the failing case through by hand: each buffer's bytes, their sum, and the first and last offset of the last
      block. Or fall back to one block and a small fixed tile, and grow from there.
    signs:
      - {weight: 20, pattern: ['errorStr: ?\S', '\[[\w ,]*block \d+ of \d+\]'], unless: '^(Note|Hazard): '}
      - {weight: 20, pattern: 'LaunchError: .*(npu kernel fault|ran out of time)|: programs race: |coreDim=\d+ can.t be', unless: '^(Note|Hazard): '}
      - weight: 14
        pattern:
          - '(?i:code|error|result|ret|status|failed|错误码)( is)?[ :=：(\[]*5070(1[0145]|3[45]|4[67]|5[3-5])\b'
          - 'exception of (aivec|aicore|fftsplus \w+) error|(?i:(vector|ai) ?core execution (is abnormal|timed out))'
          - 'the process ran out of time|^TIMEOUT \(backend|can run at once|never reach barrier'
      - weight: 9
        pattern:
          - 'ub address out of bounds|instruction address (check error|misalign)|MPU address access is invalid'
          - 'of the MTE instruction is out of range|timeout or trap error|unaligned UUB|VEC instruction is not aligned'
      - {weight: 5, pattern: '\b5070(1[145]|3[45])\b|(?i:aicore (error|exception)|eval\w* timed out)|returncode: 124\b'}

  precision:
    skill: ascendc-precision
    when_stuck: >-
      Find the first step that is wrong: write an intermediate value to the output, or use one block and one tile. Read the
      reference again for an attribute, an axis or a dtype that you have missed.
    signs:
      - weight: 13
        pattern:
          - '\d+ of \d+ elements are wrong|output \d+ (has shape .*|is \w+), expected|\d+ outputs, expected'
          - 'Output (shape )?mismatch|Mismatched elements: [1-9]|Tensor-likes are not|returned the result of the call before'
      - {weight: 12, pattern: '^INCORRECT_\w+ \(backend'}
      - weight: 4
        pattern:
          - 'allclose=False|max_abs_diff=(nan|inf)|(?i:fail|mismatch).*max_abs_diff=|max_abs_diff=.*(?i:fail|mismatch|exceed)'
          - &complaint "精度|(输出|结果)(不对|不正确|错误|有误|全是 ?0|.{0,12}(不一致|不一样|不同|对不上|(?i:nan|inf)\\b))|乱码|(?i:\
            \\b(accuracy|precision) (is|drop|loss|problem|issue|error|regress|differ|mismatch)|\
            \\b(wrong|incorrect|garbled|nan) (output|result|answer|value)|\
            \\b(output|result|answer|value)s? (is|are|looks?) (wrong|off|incorrect|garbage|garbled|different|all zero)|\
            \\b(output|result|answer|value|loss|logit)s? (is|are|has|have|contains?|becomes?)( all| some| an?)? (nan|inf)s?\\b|\
            \\b(nan|inf)s? in (the |my )?(output|result)|\\b(gives|produces|getting|returns) nans?\\b|\
            \\b(output|result|answer)s? (is|are|do|does)( not|n.t) (the same|match|agree|equal|right|correct)|\
            \\b(output|result)s? differ|\\b(loses?|lost|poor|low|bad) (accuracy|precision)|eager (vs|versus) graph)"
        unless: *benign

  performance:
    skill: ascendc-optimize
    when_stuck: Measure before you change more, and compare the bytes moved with what the operator must move.
    signs:
      - weight: 3
        pattern: '性能(劣化|下降|差)|变慢|很慢|未融合|融合断开|(?i:\bspeed-?up[:= ]+0\.\d|\b(is|got|runs|much|x) slow(er)?\b|too slow|slower than|performance (regress|drop)|latency (rose|regress))'
        unless: *benign

  torch_compile:
    skill: aclgraph-torch-compile
    when_stuck: Compile with the eager backend, then one module at a time, to find the part that cannot be traced.
    signs:
      - weight: 16
        pattern:
          - 'torch\._dynamo\.exc\.\w+|BackendCompilerFailed|ConstraintViolationError|out_spec != out_desc_spec|KeyError: ._orig_mod'
          - 'no fake impl|with Meta tensors|from the .Meta. backend|failed to run FX node|Failed running call_(function|method)'
          - 'GetInputStride returned nullptr|sparse_values.*nullptr|already tracked for mutation'
      - {weight: 5, pattern: 'hit config\.(cache_size_limit|recompile_limit)|Recompiling function|\bEq\(s\d+, ?\d+\)'}

  capture:
    skill: aclgraph-capture-config
    when_stuck: Capture one size alone, with one stream, and add the others back one at a time.
    signs:
      - weight: 18
        pattern:
          - '\b1070(2[4-9]|30)\b.*(?i:capture|stream|FUNC:)|(?i:code|error|result|ret|status|failed|错误码)( is)?[ :=：(\[]*1070(2[4-9]|30)\b'
          - 'capture mode does not support|synchronize captured-stream|stream is captured|capture stream failed'
          - '(?i:(stream|event) resources are insufficient|capture.*(not joined|unjoined))'

  runtime:
    skill: diagnose-cases
    when_stuck: Run the same request eagerly. If it passes, turn the graph's features back on one at a time.
    signs:
      - {weight: 16, pattern: 'handle only can be updated by one stream|aclmdlRIExecute\w* .*fail|(?i:hccl.*time ?out.*(fail|error)|error.*hccl.*time ?out)|\bEI000[26]\b', unless: *benign}

  # A Triton kernel's errors show by the signs above, and are recast into these.
  triton_submission:
    skill: triton-kernel
    when_stuck: Read the rules in your instructions again, and start from a copy of the skill's example.
  triton_compile:
    skill: triton-errors
    when_stuck: Cut the kernel down to a load and a store of one small tile, and add your lines back a few at a time.
  triton_runtime:
    skill: triton-errors
    when_stuck: Work out the first and the last offset of the last tile by hand, for each load and store of the failing case.
  triton_precision:
    skill: triton-precision
    when_stuck: >-
      Find the first step that is wrong by storing an intermediate block to the output. Read the reference again for an
      attribute, an axis or a dtype that you have missed.

  # These signs decide nothing. They keep the line, so that a case can be matched with it.
  unknown:
    skill: diagnose-cases
    when_stuck: Go back to the last version that got further, and make one change at a time.
    signs:
      - {weight: 1, pattern: '(?i:error|exception|fail(ed|ure)?\b|fatal|abort)|报错|失败|异常', unless: *benign}

# Said with --complaint, this settles the phase whatever the log shows.
precision_complaint: *complaint

# Parts of a line that say that a feature is off, or that something is in order. They are no evidence for a context, a
# route, a complaint or a sign below the decisive weight.
denials:
  - '(?i:\w*(graph|torchair|super_?kernel|static_kernel)\w*(\W{1,6}enabled?)?["'']? ?[:=] ?["''<]?(CUDAGraphMode\.)?(false|none|null|off|no|0)\b)'
  - '(?i:\b(no|without|not (using|use|with|enabling)|disabl\w+|skip\w*|turn\w* off) (the |any )?((acl|npu|cuda)[_ ]?graph\w*|torchair|(super|static)[_ ]?kernels?))'
  - '(?i:((acl|npu|cuda)[_ ]?graph\w*|torchair|(super|static)[_ ]?kernels?)( mode)? (is |are |was )?(turned )?(off|disabled|not enabled)\b)'
  - '(未|没有?|不|关闭|禁用)(开启|启用|使能|使用|开)? ?((?i:acl_?graph|npugraph|torchair|(super|static)[_ ]?kernel)|入图|图模式|静态 ?(kernel|算子|编译))'
  - '(?i:\b(no|not an?|without( any| an?)?|isn.t an?) (accuracy|precision) (issue|problem|loss|drop|error|regress|differ|mismatch)\w*)'
  - '(?i:\b(accuracy|precision) (is|was) (fine|ok|okay|good|right|correct|normal|unchanged|not (the|an?) (issue|problem))\b)'
  - '(?i:\b(no|not) (wrong|incorrect|nans?|infs?|slow\w*)\b|\b0 failed|\bfailed[:=] ?0\b)'
  - '精度(测试|校验|比对|对比|验证)?[:： ]*(是|也|都)?(没有?问题|无问题|正常|正确|通过|达标|对齐了|一致|无损|(?i:ok|pass))|(没有?|不是|无|非)精度|[单双半]精度|混合精度|(没有?|无|不含) ?(?i:nan|inf)'

# What a log shows of its setting, on any line. A feature's name also stands in settings, targets and source, so `graph`
# and `static` want evidence that it is on. A mere name can choose a skill, but never a phase.
contexts:
  triton: '^Language: triton$|\btriton\.compiler\.errors\.|\bMLIRCompilationError: |coreDim=\d+ can.t be'
  graph:
    - &graph_setting '(?i:(acl_?graph|npugraph|torchair|super_?kernel|static_kernel)\w*(\W{1,6}enabled?)?["'']? ?[:=] ?["'']?(true|on|1)\b|cudagraph_mode\W+(CUDAGraphMode\.)?(full|piecewise)|(backend|mode)\W{1,4}(npugraph|reduce-overhead))'
    - &graph_at_work '(?i:\b(replay|captur)\w* (an? |the )?(acl|npu|cuda)[_ ]?graph|(acl|npu)[_ ]?graph (capture|replay)|graph capturing finished)|File "[^"]*(acl_graph\.py|/torchair/|/npugraph_ex/|npu/graphs\.py)|\baclmdlRI'
    - '(?i:\b(with|under|using|enabled|enabling|turn\w* on) (the |only )?((acl|npu|cuda)[_ ]?graph|torchair|(super|static)[_ ]?kernel)(s|_ex)?($|[^\w=]))'
    - '(?i:\b((acl|npu|cuda)[_ ]?graph|torchair|(super|static)[_ ]?kernel)(s|_ex)?( graph)?( mode)? (is )?(on|enabled)($|[^\w=:]))'
    - '(开启|打开|启用|使能|使用|开了?) ?((?i:acl_?graph|npugraph|torchair|super_? ?kernel)|图模式|多档位)|(入图|图模式|多档位)(下|后|时)'
  graph_named: [*graph_setting, *graph_at_work, '(?i:\b(acl_?graph|npugraph(_ex)?|cudagraph|torchair|super_?kernel|static_kernel)s?\b)|入图|图模式|多档位']
  capturing: ', in (capture_model|_capture_\w*(graph|model)\w*|capture_graph_task|capture_begin|capture_end)\b'
  compiling: ', in (compile_fx|aot_module_simplified|call_user_compiler|run_node|static_compile\w*|compile_static_kernel)\b'
  static:
    - &static_at_work '(?i:static_kernel\w*["'']? ?[:=] ?["'']?(true|on|1)\b)|(^|\] )static_kernel: |static_kernel_compile_outputs|opp/static_kernel|, in (static_compile\w*|compile_static_kernel)\b'
    - '(?i:\bstatic[_ ]kernel (compil\w+|(is )?(on|enabled)($|[^\w=:]))|\b(with|using|enabled|enabling|turn\w* on) (the )?static[_ ]kernels?($|[^\w=]))'
    - '(开启|打开|启用|使能|使用|开了?) ?(静态 ?(kernel|算子|编译)|static[_ ]kernel)|静态 ?(kernel|算子) ?编译'
  static_named: [*static_at_work, '(?i:\bstatic[_ ]kernels?\b)|静态 ?(kernel|算子|编译)']

# The same error belongs to another phase in such a setting. They apply in order.
recasts:
  - {from: [submission], context: triton, to: triton_submission, alone: true}
  - {from: [kernel_compile, host_compile, link], context: triton, to: triton_compile, alone: true}
  - {from: [launch, device_fault, unknown], context: triton, to: triton_runtime, alone: true}
  - {from: [precision], context: triton, to: triton_precision, alone: true}
  - {from: [launch, device_fault], context: compiling, to: torch_compile}
  - {from: [kernel_compile, host_compile], context: static, to: torch_compile}
  - {from: [launch, device_fault], context: capturing, to: capture}
  - {from: [launch, device_fault], context: graph, to: runtime}

# The first route that fits names the skill; failing that, the phase does.
routes:
  - {phases: [precision], context: graph_named, skill: aclgraph-precision}
  - {phases: [runtime, capture, unknown], pattern: '(?i:wake_?up|recapture)|only can be updated by one stream|重捕获', skill: aclgraph-recapture}
  - {phases: [runtime, performance, unknown], pattern: '(?i:super_? ?kernel|\bdcci)', skill: aclgraph-super-kernel}
  - {phases: [torch_compile], pattern: 'fake impl|Meta tensors|.Meta. backend|register_fake', skill: aclgraph-custom-op}
  - {phases: [torch_compile, runtime, performance, unknown], context: static_named, skill: aclgraph-static-kernel}
  - {phases: [torch_compile], pattern: 'GetInputStride|sparse_values', skill: aclgraph-static-kernel}
  - {phases: [torch_compile, capture, runtime, unknown], pattern: '\bEq\(s\d+|ConstraintViolation|is invalid for input of size|out_desc_spec|多档位', skill: aclgraph-multi-tier}
  - {phases: [kernel_compile, link, launch], pattern: 'aclrtBinaryGetFunction|kernel argument \d+ is a|\w>:\d+(:\d+)?: error', skill: ascendc-rtc}

# A log is not enough if it is in one of these phases, its error fits `when`, and no line fits `proof`.
needs:
  - phases: [device_fault]
    proof: 'errorStr: ?\S|block \d+ of \d+\]|ran out of time|can run at once|never reach barrier'
    missing: the chip's own reason, which follows "errorStr:" in the runtime's log
    turn_on: &runtime_log {ASCEND_LAUNCH_BLOCKING: 1, ASCEND_GLOBAL_LOG_LEVEL: 3, ASCEND_SLOG_PRINT_TO_STDOUT: 1, ASCEND_LOG_PRINT_TO_STDOUT: 1}
  - phases: [launch]
    when: 'call aclnn\w+ failed|Inner error|\b(561\d{3}|16100[12])\b'
    proof: 'AclNN_\w+_Error|\bE[A-Z]\d{4}\b.*: +[^I ]|^\[ERROR\] [A-Z]+\('
    missing: the operator library's own message
    turn_on: *runtime_log
  - phases: [launch]
    when: 'killed by signal|Segmentation fault|core dumped|returncode: -'
    proof: 'most recent call first|^#\d+ +0x'
    missing: the stack at the crash
    turn_on: {PYTHONFAULTHANDLER: 1, ASCEND_LAUNCH_BLOCKING: 1}
  - phases: [kernel_compile]
    proof: ': (fatal )?error: |error in backend'
    missing: the device compiler's own message, which the build wrote to the runtime's log
    turn_on: {ASCEND_GLOBAL_LOG_LEVEL: 3, ASCEND_SLOG_PRINT_TO_STDOUT: 1}
  - phases: [host_compile]
    proof: ':\d+: (fatal )?error: |(Syntax|Indentation)Error: |Cannot find source file|in the json file|cannot be parsed'
    missing: the compiler's first error; give the whole log of the build, not its end
  - phases: [precision]
    proof: 'elements are wrong|, expected |shape mismatch|Mismatched elements|result of the call before|at index'
    missing: which elements are wrong and by how much; opsmith eval reports that for a kernel
  - phases: [performance]
    proof: '(?i:duration|\d ?(us|ms)\b)'
    missing: the time of each operator, from msprof or the profiler of torch_npu
  - phases: [torch_compile]
    proof: 'from user code|File ".*", line \d+|:\d+: (fatal )?error: '
    missing: the line of the model that was being traced
    turn_on: {TORCH_COMPILE_DEBUG: 1, TORCH_LOGS: '+dynamo,recompiles'}
  - phases: [capture]
    proof: 'File ".*", line \d+'
    missing: the Python stack of the call that capture refused
    turn_on: {ASCEND_GLOBAL_LOG_LEVEL: 3, ASCEND_SLOG_PRINT_TO_STDOUT: 1}
  - phases: [runtime]
    when: '(?i:hccl|time ?out)'
    proof: '\[ERROR\] (RUNTIME|HCCL)\('
    missing: the runtime's log of every rank, which tells a stuck operator from a late peer
    turn_on: {ASCEND_GLOBAL_LOG_LEVEL: 1, ASCEND_SLOG_PRINT_TO_STDOUT: 1}
  - phases: [unknown]
    missing: an error that the rules know; give the whole log, from the start of the run
    turn_on: {ASCEND_GLOBAL_LOG_LEVEL: 3, ASCEND_SLOG_PRINT_TO_STDOUT: 1}

# Lines that explain an error, wherever they stand.
clue: '^(Note|Hazard): |, in (capture_graph_task|wake_up|_forward_pre_hook)\b|aclnnNonzero|JudgeLayoutByShape|\bEq\(s\d+|Cannot find source file|simplifiedKey'
# What is listed: each pattern's group.
code: '\b(E[A-Z]\d{4}|ERR\d{5}|(?:107|207|507)0\d\d|16100\d|1760\d\d|561[01]\d\d)\b'
path: '((?:/?[\w.+-]+/)*[\w.+-]+\.(?:cpp|cc|h|hpp|asc|cce|py):\d+)[:\s]'
frame: '(File "[^"]+", line \d+(?:, in \S+)?|#\d+ +0x[0-9a-f]+ .*)'
# Lines that are left out of an error, and parts of lines.
noise:
  - '^[\s|]*[\^~][\s\^~]*$|^\s*(In file included )?from \S+:\d+|\d+ (errors?|warnings?) generated|^g?make(\[\d+\])?: '
  - '^\[(INFO|EVENT|DEBUG|WARNING)\]|^compilation terminated|^(Note|Hazard): |^case \d+ \(|^# returncode|^===|The error from device'
  - 'The extend info|TraceBack \(most|Rectify the fault|Inner Error!|^\[ *\d+%\]|^-- '
clutter:
  - '^\[ERROR\] \w+\(\d+,[^)]*\):\S+ (\[[^]]*\] ?)*( *\w+_[0-9a-f]{32} )?|^(\([\w ]+ pid=\d+\) )+|ERROR \d\d-\d\d [\d:]+ \[[^]]*\] '
  - '\[FUNC:\w+\]\[FILE:[^]]*\]\[LINE:\d+\]| fixp_error0 info:.*|^.*The extend info: errcode:\([^)]*\) |build ops lib error: '
  - 'Exception occured, An error occurred during compile phases of \S+ msg is |\[PID: \d+\] [\d:.-]+ '
