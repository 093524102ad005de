"""What a user of the old script has: Claude Code's transcripts, and the proxy's database of the same session."""

import contextlib
import json
import sqlite3
import subprocess
import time

from harness import CLAUDE, KEY
from messages_server import Reply, serve

SECRET = "sk-" + "made0up" * 5
SESSION = "00000000-0000-4000-8000-000000000001"
PROMPT = (
    "使用当前agent生成ascendC算子，npu=3，算子描述文件为 /home/al/bench/level1/1_Leaky.py，输出到 /home/al/out/1_Leaky/"
)


def run_claude_code(folder):
    """One session with parallel calls, two sub-agents, a compaction, a failure and a resume. Returns the exchanges."""
    # The first call ends last, so that the results are not in the calls' order.
    first_calls = [("Bash", {"command": f"sleep 0.1; echo slow {SECRET} /home/al/x"}), ("Read", {"file_path": "/none"})]
    orders = [{"description": "Work", "prompt": p, "subagent_type": "general-purpose"} for p in ("Left", "Right")]
    script = [
        Reply("Looking.", "First thought, on <tool_call>.", first_calls),
        Reply(thinking="Second thought.", calls=[("Agent", order) for order in orders]),
        Reply("More.", calls=[("Bash", {"command": "echo '</tool_call>' 算子", "timeout": 9000})], tokens=(990000, 5)),
        Reply(thinking="Third thought.", calls=[("Bash", {"command": "echo after"})]),
        Reply("no credit", status=402),
        Reply("Finished.", "Last thought."),
    ]
    exchanges = []

    def model(request):
        if "detailed summary of the conversation" in request.user_text:
            reply = Reply("<summary>All is well.</summary>")
        elif "x-claude-code-agent-id" in request.headers:
            side = "Left" if request.user_text.rstrip().endswith("Left") else "Right"
            look = Reply(thinking=f"{side} thought.", calls=[("Bash", {"command": f"echo {side}"})])
            reply = look if request.turn == 0 else Reply(f"{side} is done.")
        else:
            reply = script.pop(0)
        message = reply.message("older-model")
        reply.message = lambda name: message
        exchanges.append((request, reply.status, message, int(time.time() * 1000)))
        return reply

    (folder / "work").mkdir()
    with serve(model) as url:
        environment = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(folder),
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
            "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS": "1",
            "CLAUDE_CODE_MAX_CONTEXT_TOKENS": "200000",
        }
        for start in ([PROMPT, "--session-id", SESSION], ["Go on.", "--resume", SESSION]):
            tools = ["--tools", "Bash,Read,Agent", "--allowedTools", "Bash,Read,Agent"]
            command = [CLAUDE, "-p", *start, "--model", "older-model", *tools]
            subprocess.run(command, env=environment, cwd=folder / "work", input=b"", capture_output=True, timeout=300)
    assert script == []
    return exchanges


def write_proxy_database(path, exchanges):
    """As from a Claude Code that sends no agent's id. The proxy has taken every request for the main agent's."""
    columns = (
        "trace_id session_id api role_kind model_requested model_mapped started_ms completed_ms status status_code"
    )
    columns = [*columns.split(), "headers_json", "request_body_json", "converted_request_json", "response_body_json"]
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute(f"CREATE TABLE requests ({', '.join(columns)})")
        for number, (request, status, message, at_ms) in enumerate(exchanges):
            headers = {name: value for name, value in request.headers.items() if "agent-id" not in name}
            outcome = ["success" if status == 200 else "error", status]
            bodies = [
                json.dumps(headers),
                json.dumps(request.body),
                None,
                json.dumps(message) if status == 200 else None,
            ]
            row = [f"cc_{number}", SESSION, "messages", "main", "older-model", None, at_ms, at_ms, *outcome, *bodies]
            database.execute(f"INSERT INTO requests VALUES ({', '.join('?' * len(row))})", row)
