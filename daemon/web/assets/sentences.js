// What the server says, in Chinese. What a provider, a compiler or a model wrote stays as it is.

/**
 * Each `{}` is any text, which is translated in turn. The first that fits is taken.
 * @type {[string, string][]}
 */
const SENTENCES = [
  ["paused", "已暂停"], ["resumed", "已继续"], ["cancelled", "已取消"], ["started again", "已重新启动"],
  ["it was not paused", "任务并未暂停"], ["paused; {} will be finished first", "已暂停；进行中的 {}会先完成"],
  ["paused; {} will go on later", "已暂停；{}稍后继续"], ["cancelled {}", "已取消 {}"], ["queued {} again", "{}已重新排队"],
  ["the next request tries {} at once", "下一个请求将立即重试 {}"],
  ["nothing there has failed or been cancelled", "其中没有失败或已取消的算子"],
  ["the campaign is stopping; retry when it has ended", "任务正在停止，请在结束后重试"],
  ["campaign {} is still starting; try again in a moment", "任务 {} 仍在启动，请稍后再试"],
  ["campaign {} is not running: it has ended as {}", "任务 {} 未在运行，其状态为：{}"],
  ["the campaign has ended; run its command again", "任务已结束，请重新运行其命令"],
  ["the campaign has just ended; see opsmith status", "任务刚刚结束，请查看 opsmith status"],
  ["this is only its folder; run its command again", "这里只是任务的输出目录，请重新运行其命令"],
  ['this needs the token; open the address that follows "Status page:"', "此操作需要令牌，请打开“Status page:”后面的地址"],
  ["there is no campaign {}; see opsmith status", "没有任务 {}，请查看 opsmith status"],
  ["there is no campaign {}", "没有任务 {}"], ["the campaign has no operator {}", "任务中没有算子 {}"],
  ["by opsmith pause", "由用户暂停"], ["it was cancelled", "任务已被取消"], ["no endpoint works", "没有可用的模型服务"],
  ["the same command resumes it", "重新运行同一命令即可继续"],
  ["the same command with --resume judges what is left", "在同一命令后加 --resume 即可评测剩余部分"],
  ["some attempts got no verdict, because of the machine or a provider", "部分尝试因机器或模型服务的故障而没有结果"],
  ["no endpoint has ever answered: {}: {}", "模型服务从未应答：{}：{}"],
  ["no endpoint has worked for {} s: {}: {}", "模型服务已有 {} 秒不可用：{}：{}"],
  ["the campaign's {} is spent", "任务的预算已用完（{}）"], ["the campaign's {} s are over", "任务的 {} 秒时限已到"],
  ["an attempt takes about {} s, and {} is nearer", "一次尝试约需 {} 秒，来不及在 {} 之前完成"], ["--until {} has come", "已到 --until {}"],
  ["the disk of {} is {}; the campaign goes on when there is room", "{} 所在的磁盘空间不足（{}）；有空间后任务会继续"],
  ["full", "已满"], ["nearly full", "将满"], ["each of its cards is quarantined or drained", "它的每张卡都已被隔离或排空"],
  ["memory is too short for a further agent", "内存不足，无法再启动代理"], ["Slurm has given it no worker yet", "Slurm 尚未分配节点"],
  ["Slurm has given it no worker: {}", "Slurm 未分配节点：{}"],
  ["quota exhausted ({})", "额度已用完（{}）"], ["key refused ({})", "密钥被拒绝（{}）"], ["rate limit ({})", "被限流（{}）"],
  ["outage ({})", "服务故障（{}）"], ["unreachable ({})", "无法连接（{}）"], ["unusable reply ({})", "回复不可用（{}）"],
  ["no such model or route ({})", "模型或路径不存在（{}）"],
  ["{}: building", "{}：编译中"], ["{}: waiting for an NPU", "{}：等待 NPU"], ["{}: running on NPU {}", "{}：正在 NPU {} 上运行"],
  ["round {}, its best try", "第 {} 轮的最佳试运行"], ["round {}", "第 {} 轮"], ["try of case {}", "试运行用例 {}"],
  ["exited with status {}", "已退出，状态码为 {}"], ["was killed by signal {}", "被信号 {} 终止"], ["was interrupted", "被中断"],
  ["ran out of time", "超时"], ["went over its memory limit", "超出内存限制"], ["started too many processes", "启动的进程过多"],
  ["was ended, because nothing had happened for {} s", "因 {} 秒没有进展而被终止"],
  ["was ended, because it stayed after its result", "因给出结果后仍未退出而被终止"],
  ["was ended, because {}", "被终止：{}"], ["was ended: {}", "被终止：{}"],
  ["launch", "启动开销"], ["the launch", "启动开销"], ["the host's code", "主机端代码"], ["a C++ loop", "C++ 循环"],
  ["{} failed endpoints", "{} 个故障的模型服务"], ["1 failed endpoint", "1 个故障的模型服务"],
  ["{} attempts", "{} 次尝试"], ["1 attempt", "1 次尝试"], ["{} operators", "{} 个算子"], ["1 operator", "1 个算子"],
];

/**
 * @param {string} text
 * @returns {string}
 */
function translate(text) {
  if (language !== "zh") return text;
  for (const [english, chinese] of SENTENCES) {
    const pattern = english.replace(/[$()*+.?[\\\]^|]/g, "\\$&").replaceAll("{}", "(.+?)");
    const parts = new RegExp(`^${pattern}$`, "s").exec(text)?.slice(1);
    if (parts) return chinese.replaceAll("{}", () => translate(parts.shift() ?? ""));
  }
  return Object.hasOwn(CHINESE, text) && !text.includes("{}") ? CHINESE[text] : text;
}
