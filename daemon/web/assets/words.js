// The page's two languages. English is its own key.

/** @type {Record<string, string>} */
const CHINESE = {
  "{} of {} passed": "{} / {} 通过", "{} failed": "{} 失败", "{} running": "{} 运行中", "{} pending": "{} 等待",
  "{} cancelled": "{} 已取消", "Done": "已完成", "Pass rate": "通过率", "Time left": "剩余时间", "Spend": "花费",
  "{} tokens": "{} token", "Nothing needs you.": "无需处理。", "Emulator": "模拟器", "Scripted model": "脚本模型",
  "Kernels ran on the CPU emulator, not on a card.": "内核在 CPU 模拟器上运行，而非真实的卡。",
  "Its runs say nothing about a model.": "其结果不代表任何模型的能力。",
  "running": "运行中", "starting": "启动中", "paused": "已暂停", "finished": "已结束", "interrupted": "已中断",
  "stopped": "已停止", "cancelled": "已取消", "failed": "失败", "free": "空闲", "leased": "占用", "quarantined": "已隔离",
  "draining": "排空中", "drained": "已排空", "Paused": "已暂停", "Stopped early": "提前停止", "Waiting": "等待中",
  "Failed": "失败", "Interrupted": "已中断", "Provider": "模型服务", "Card quarantined": "卡已隔离",
  "The same error": "同一错误", "Not connected": "连接已断开", "This is what was last heard.": "以下是最后收到的状态。",
  "Pause": "暂停", "Resume": "继续", "Retry": "重试", "Retry failed": "重试失败项", "Cancel": "取消",
  "Cancel {}?": "确定取消 {}？", "Download solution": "下载实现", "Download conversation": "下载对话",
  "Cards": "卡", "{} busy": "{} 忙", "The last {}; {} waiting for a card": "最近 {}；{} 个在等卡", "Queue": "队列",
  "Next: {}": "接下来：{}", "Providers": "模型服务", "Model": "模型", "In flight": "并发", "working": "正常",
  "Passes over time": "通过数随时间", "Speed-ups": "加速比", "Failure causes": "失败原因", "None yet.": "暂无。",
  "Estimate": "估算", "Estimates": "估算", "Floor": "下限", "floor {}": "下限 {}", "Cores": "核数", "estimate {}": "估算 {}",
  "Times the floor, by the cost model. No card has measured this.": "代价模型估算的耗时与下限之比，未经真卡测量。",
  "Bound by {}. No card has measured this.": "瓶颈：{}。未经真卡测量。", "Given kernel": "给定内核", "as given": "保持原样",
  "{} of the passes started from a given kernel; an agent improved {} of those.": "通过项中有 {} 个始于给定内核，其中 {} 个经代理改进。",
  "estimated faster": "估算变快", "estimated slower": "估算变慢",
  "Operators": "算子", "Search": "搜索", "All": "全部",
  "Operator": "算子", "Status": "状态", "Cases": "用例", "Rounds": "轮数", "Time": "耗时", "Speed-up": "加速比",
  "Previous": "上一页", "Next": "下一页", "{}–{} of {}": "{}–{}，共 {}", "Attempt {}": "第 {} 次尝试", "Round {}": "第 {} 轮",
  "best": "最佳", "Diagnosis": "诊断", "Case": "用例", "Inputs": "输入", "Error": "错误", "Reference": "参考实现",
  "Candidate": "候选实现", "Conversation": "对话", "Main agent": "主代理", "Sub-agent": "子代理", "Thinking": "思考",
  "system": "系统", "user": "用户", "assistant": "助手", "tool": "工具结果", "Nothing has been recorded.": "尚无记录。",
  "No file has changed.": "没有文件改动。", "No campaign is running.": "没有正在运行的任务。", "Theme": "主题",
  "Compared with {}": "与 {} 对比", "Change": "变化", "Before": "之前", "After": "之后", "No change.": "没有变化。",
  "regressed": "退步", "slower": "变慢", "fixed": "修复", "faster": "变快", "missing": "缺失",
  "undecided": "未判定", "untimed": "未计时", "Workloads": "负载",
  "thorough checks": "全面检查", "benchmark checks": "基准检查", "Under benchmark checks": "基准检查通过率",
  "Cannot write": "无法写入", "Show all that was said": "显示完整对话", "Show the training sample": "显示训练样本",
  "It gives no training sample.": "没有可用的训练样本。",
  "{} unchanged lines": "{} 行未改动", "Pause campaign": "暂停任务", "Resume campaign": "继续任务",
  "agent at work": "代理工作中", "checking the reference": "检查参考实现", "waiting for an NPU": "等待 NPU",
  "try": "试运行", "the given kernel": "给定内核", "unknown": "未知", "Passed": "通过", "Campaign": "任务", "campaign {}": "任务 {}",
  "All campaigns": "全部任务", "Campaigns running: {} of {}": "运行中的任务：{} / {}", "Needs you:": "需要处理：",
  "until about {}": "约 {} 结束", "Spend of the folder": "整个目录的花费", "cost {} in your prices' currency": "费用 {}（货币同所设价格）",
  "It shares its output folder. The plots and the table show the whole folder, where {} of {} passed.":
    "该任务与其他任务共用输出目录。图表显示整个目录，其中 {} / {} 通过。",
  "It was started, and has ended again as {}.": "任务已启动，但又结束了：{}。", "Try now": "立即重试",
  "It is tried again at {}.": "将于 {} 重试。", "The next request tries it again.": "下一个请求会重试。",
  "Top up its quota, or add a key to its key file.": "请补充额度，或向其密钥文件添加密钥。",
  "Put a working key in its key file, or run the campaign again with one.": "请在其密钥文件中放入有效密钥，或用有效密钥重新运行任务。",
  "Check its address and its model, and that its server is up.": "请检查其地址和模型，并确认服务在运行。",
  "No attempt starts until you resume it.": "继续之前不会开始新的尝试。",
  "Make room on the disk, or mend the folder's permissions. It then goes on by itself.": "请清理磁盘或修正目录权限，之后任务会自行继续。",
  "Run its command again with a higher budget.": "请提高预算后重新运行其命令。",
  "Check the address, the key and the model, and then resume it or run its command again.": "请检查地址、密钥和模型，然后继续任务或重新运行其命令。",
  "Resume it, or run its command again, for what is left.": "继续任务或重新运行其命令，即可完成剩余部分。",
  "Mend the cause, and then resume it or run its command again.": "请排除原因，然后继续任务或重新运行其命令。",
  "Look at it with npu-smi. It is used again once it passes a check.": "请用 npu-smi 查看。通过检查后会重新启用。",
  "See opsmith devices and opsmith status for what holds it up.": "请用 opsmith devices 和 opsmith status 查看原因。",
  "Open one of these operators. The cause may be in the set-up, and not in the kernels.": "请打开其中一个算子。原因可能在环境，而不在内核。",
  "If the run has ended, its result is in report.html in its output folder.": "如果运行已结束，结果在其输出目录的 report.html 中。",
  "The run has ended, and its server with it. For its rounds and conversations, run: {}": "运行已结束，其服务也已关闭。要查看各轮记录和对话，请运行：{}",
  "It goes on by itself once one does.": "任一模型服务恢复后，任务会自行继续。", "No operator fits the search.": "没有符合搜索条件的算子。",
  "Changes": "改动", "Cases and their pipes": "各用例及其流水线", "since {}": "始于 {}",
  "Sample {}": "样本 {}", "Try {}": "第 {} 次试运行", "Its result has not been recorded.": "其结果尚未记录。", "agent: {}": "代理：{}",
  "The kernel of round {}": "第 {} 轮的内核", "Download folder": "下载目录", "part {}": "第 {} 段",
  "No result of this call has been recorded.": "该调用的结果尚未记录。",
  "Timeline of case {}: the first block of the launch at {}, which takes {}.": "用例 {} 的时间线：{} 处启动的第一个块，该次启动耗时 {}。",
  "Point at a call, or tap it, for its line.": "指向或点按某次调用，可查看其所在的行。", "{} from {}": "耗时 {}，始于 {}", "its first {} calls": "前 {} 次调用",
  "Cases: {} passed, {} failed and {} skipped, of {}.": "用例：{} 通过，{} 失败，{} 跳过，共 {}。",
  "Derived cases: {} passed, {} failed and {} refused by the host, of {}.": "派生用例：{} 通过，{} 失败，{} 被主机端拒绝，共 {}。",
  "Failed cases": "失败的用例", "Skipped cases": "跳过的用例", "Derived cases that the host refused": "被主机端拒绝的派生用例",
  "Reason": "原因", "Pipes": "流水线", "Pipe": "流水线", "Costliest lines": "最耗时的行", "Call": "调用", "Share": "占比",
  "Workload": "负载", "Max absolute error": "最大绝对误差", "Max relative error": "最大相对误差", "Latency (ms)": "耗时（毫秒）",
  "Reference (ms)": "参考耗时（毫秒）", "Message": "信息",
  PASSED: "通过", COMPILE_ERROR: "编译错误", RUNTIME_ERROR: "运行错误", CRASH: "崩溃", TIMEOUT: "超时", INCORRECT_SHAPE: "形状错误",
  INCORRECT_DTYPE: "类型错误", INCORRECT_NUMERICAL: "数值错误", REWARD_HACK: "作弊", INVALID_REFERENCE: "参考实现无效",
  NO_CANDIDATE: "没有候选实现", UNSUPPORTED: "不支持", INFRA_ERROR: "环境故障", PENDING: "等待中", RUNNING: "运行中",
  CANCELLED: "已取消", SKIPPED: "已跳过",
};

/**
 * A choice that lasts, where the browser allows.
 * @param {string} name
 * @param {string} [value]
 */
function preference(name, value) {
  try {
    if (value) localStorage.setItem(name, value);
    return localStorage.getItem(name);
  } catch {
    return value ?? null;
  }
}

let language = preference("language") ?? (navigator.language.startsWith("zh") ? "zh" : "en");

/**
 * @param {string} english
 * @param {...(string | number)} values One for each `{}`.
 */
function say(english, ...values) {
  const text = language === "zh" && Object.hasOwn(CHINESE, english) ? CHINESE[english] : english;
  return text.replaceAll("{}", () => String(values.shift()));
}

/** @param {number} seconds */
function duration(seconds) {
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const units = language === "zh" ? ["小时", "分", "秒"] : ["h", "min", "s"];
  if (hours > 0) return `${hours} ${units[0]} ${minutes} ${units[1]}`;
  return minutes > 0 ? `${minutes} ${units[1]}` : `${Math.round(seconds)} ${units[2]}`;
}

/** @param {number} share */
const percent = (share) => `${Math.round(100 * share)}%`;
/** @param {number | null} speedup */
const times = (speedup) => (speedup ? `${speedup.toFixed(2)}×` : "");
/** @param {number} time */
const microseconds = (time) => `${time.toFixed(time < 1000 ? 1 : 0)}\u00a0µs`;
/** @param {Estimate} estimate */
const floorOf = (estimate) => say("floor {}", microseconds(estimate.floor_microseconds));
/** @param {Estimate | null} estimate */
const timesFloor = (estimate) => (estimate?.floor_microseconds ? estimate.microseconds / estimate.floor_microseconds : 0);
/** @param {number} count */
const compact = (count) => count.toLocaleString(language, { notation: "compact", maximumFractionDigits: 1 });
/** @param {number} ms */
const timeOfDay = (ms) => new Date(ms).toLocaleTimeString(language, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });

/**
 * With its day, unless that is today.
 * @param {number} ms
 */
function moment(ms, hasSeconds = false) {
  const day = new Date(ms).toDateString() === new Date().toDateString() ? "" : `${new Date(ms).toLocaleDateString(language, { month: "short", day: "numeric" })} `;
  return day + (hasSeconds ? new Date(ms).toLocaleTimeString(language, { hourCycle: "h23" }) : timeOfDay(ms));
}
