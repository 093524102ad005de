"""Replies that are not what the model meant, through both agents and both protocols. Every model here is scripted."""

import json
import time

import pytest
from harness import KEY, slow
from messages_server import Handler, Reply, serve

SIGNATURE = {"google": {"thought_signature": "c2lnbmVk"}}


@pytest.fixture
def odd_server(monkeypatch):
    """It cuts each emoji's surrogate pair, damages an event that says so once, and signs its chat calls."""
    send_event = Handler.send_event
    damaged = []

    def send(self, event):
        for call in (event.get("choices") or [{}])[0].get("delta", {}).get("tool_calls", []):
            if call["id"]:
                call["extra_content"] = SIGNATURE
        text = json.dumps(event)
        if "one two EMOJI three" in text:
            holder, key = holder_of_arguments(event)
            for piece in holder[key].replace("EMOJI", "\ud83d|\ude00").split("|"):
                holder[key] = piece
                send_event(self, event)
        elif "DAMAGE" in text and not damaged:
            damaged.append(event)
            time.sleep(0.2)  # So that the start has been passed on.
            self.send_chunk(f"data: {text[:-9]}\n\n")
        else:
            send_event(self, event)

    monkeypatch.setattr(Handler, "send_event", send)


def holder_of_arguments(event):
    if "choices" in event:
        return event["choices"][0]["delta"]["tool_calls"][0]["function"], "arguments"
    return event["delta"], "partial_json"


def bash(command):
    return [("Bash", {"command": command})]


@pytest.mark.parametrize(
    ("agent", "protocol"),
    [
        ("claude", "anthropic"),
        ("built-in", "openai"),
        pytest.param("claude", "openai", marks=slow),
        pytest.param("built-in", "anthropic", marks=slow),
    ],
)
def test_each_is_mended_or_asked_for_again_and_a_circle_is_broken(site, odd_server, agent, protocol):
    first_flaw = {"claude": "<tool_call>", "built-in": "DAMAGE"}[agent]
    flaws = {
        "<tool_call>": Reply(
            'So.\n<tool_call>{"name": "Bash", "arguments": {"command": "echo left >> log"}}</tool_call>'
        ),
        "DAMAGE": Reply(calls=bash("echo DAMAGE >> log")),
    }
    script = [Reply(calls=bash("echo one two EMOJI three >> log")), flaws.pop(first_flaw), *flaws.values()]
    empty = [Reply(), Reply(thinking="Only a thought.")]
    requests = []

    def model(request):
        requests.append(request.body["messages"])
        if request.turn < len(script):
            return script[request.turn]
        return empty.pop() if empty else Reply(calls=bash("echo again"))

    site.add_operators(1)
    site.environment["OPENAI_API_KEY"] = KEY
    with serve(model) as url:
        flags = site.model_flags(url, "claude" if agent == "claude" else protocol)
        done = site.run("--ids", "1", "--rounds", "1", "--protocol", protocol, *flags)

    workspace = site.workspace("1_Leaky")
    assert sorted((workspace / "log").read_text().splitlines()) == ["DAMAGE", "left", "one two 😀 three"], done.stdout
    history = json.dumps(requests[-1])
    assert ("<tool_call>" in history, "Only a thought" in history) == (False, False)
    assert (history.count("You have repeated the same tool calls"), history.count("echo again")) == (1, 17)
    if protocol == "openai":
        assert next(m for m in requests[-1] if "tool_calls" in m)["tool_calls"][0]["extra_content"] == SIGNATURE
    assert "repeated the same tool calls, with the same results, 8 times, and is stopped" in (
        (workspace.parent / "agent.log").read_text()
    )
    verdict = site.results()["1_Leaky"]["verdict"]
    assert (verdict["status"], "repeated the same tool calls" in verdict["notes"][0]) == ("NO_CANDIDATE", True)
    site.call("export", site.output, "--format", "cleaned", "--include-scripted", "--to", "set")
    (sample,) = [json.loads(path.read_text())["messages"] for path in site.folder.glob("set/fail/**/1_Leaky*.json")]
    replies = [message for message in sample if message["role"] == "assistant"]
    assert {reply["content"] for reply in replies} == {"", "So."}
    commands = [json.loads(reply["tool_calls"][0]["function"]["arguments"])["command"] for reply in replies]
    assert [command.split(" >>")[0][5:] for command in commands[:3]] == (workspace / "log").read_text().splitlines()
