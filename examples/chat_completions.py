"""Spells a message of the Messages API as an OpenAI-compatible server would, habits included."""

from __future__ import annotations

import json
from typing import Any, Dict, Iterator

Json = Dict[str, Any]


def completion_of(message: Json) -> Json:
    turn: Json = {"role": "assistant", "content": None}
    for block in message["content"]:
        if block["type"] == "tool_use":
            arguments = block["input"] if isinstance(block["input"], str) else json.dumps(block["input"])
            calls = turn.setdefault("tool_calls", [])
            function = {"name": block["name"], "arguments": arguments}
            calls.append({"id": str(len(calls)), "type": "function", "function": function})  # From 0 in every reply.
        else:
            turn["reasoning_content" if block["type"] == "thinking" else "content"] = block[block["type"]]
    reason = {"tool_use": "tool_calls", "end_turn": "stop", "max_tokens": "length"}.get(message["stop_reason"])
    usage = message["usage"]
    return {
        "id": message["id"],
        "object": "chat.completion",
        "model": message["model"],
        "choices": [{"index": 0, "message": turn, "finish_reason": reason or message["stop_reason"]}],
        "usage": {"prompt_tokens": usage["input_tokens"], "completion_tokens": usage["output_tokens"]},
    }


def chunks_of(completion: Json, with_usage: bool) -> Iterator[Json]:
    def chunk(delta: Json, reason: str | None = None) -> Json:
        return {"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}

    def pieces(text: str) -> list[str]:
        return [text[at : at + 100] for at in range(0, len(text), 100)]

    choice = completion["choices"][0]
    yield chunk({"role": "assistant", "content": ""})
    for key in ("reasoning_content", "content"):
        yield from (chunk({key: piece}) for piece in pieces(choice["message"].get(key) or ""))
    for call in choice["message"].get("tool_calls", []):
        yield chunk({"tool_calls": [{**call, "function": {"name": call["function"]["name"]}}]})  # With no index.
        for piece in pieces(call["function"]["arguments"]):
            yield chunk({"tool_calls": [{"id": "", "function": {"arguments": piece}}]})
    yield chunk({}, choice["finish_reason"])
    if with_usage:
        yield {"object": "chat.completion.chunk", "choices": [], "usage": completion["usage"]}
