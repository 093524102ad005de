"""The campaign's log, read as the manual says. The model is scripted."""

import re

from harness import COPY_THE_EXAMPLE, KEY
from messages_server import Reply, serve

LINE = re.compile(r"[\d-]+ [\d:.]+ (\w+) +campaign=out 输出 operator=(\S+) attempt=(\S+) card=(\S+) (.*)")
# The level, the card, and words of the line.
STORY = [
    ("info", "-", "started"),
    ("info", "-", "round 1 starts"),
    ("warn", "-", "overloaded for [key]"),
    ("warn", "-", "scripted fault"),
    ("info", "0", "1_Leaky: try: PASSED"),
    ("info", "-", "the agent is done, after 2 turns"),
    ("info", "-", "round 1: NO_CANDIDATE"),
    ("info", "0", "round 1, its best try: PASSED"),
    ("info", "-", "✅ 1_Leaky: PASSED"),
    ("warn", "-", "left out of agent_dataset/"),
]


def test_grep_tells_an_operators_story_once_and_shows_no_key_or_conversation(site):
    site.add_operators(2)
    site.environment["OPSMITH_LOG"] = "debug"
    replies = [
        Reply(f"overloaded for {KEY}", status=529),
        Reply("private words " * 30, stream_fault="error"),
        Reply("private words", calls=[("Bash", {"command": f"{COPY_THE_EXAMPLE}; opsmith try; rm *_ascendc.py"})]),
        Reply("private words"),
    ]
    with serve(lambda request: replies.pop(0) if "1_Leaky" in request.user_text else Reply("Giving up.")) as url:
        site.run("--ids", "1,2", "--jobs", "2", "--rounds", "1", *site.model_flags(url))
    log = (site.output / ".opsmith/opsmith.log").read_text()
    assert [KEY in log, "private words" in log] == [False, False]
    assert all(LINE.fullmatch(line) for line in log.splitlines()), log

    lines = [LINE.fullmatch(line).groups() for line in log.splitlines() if "1_Leaky" in line]
    told = [(level, card, words) for level, *_, card, text in lines for *_, words in STORY if words in text]
    assert told == STORY, log
    # The first line comes before the attempt has a number, and the last is about the operator's files.
    attempt = site.workspace("1_Leaky").parent.suffix[1:]
    assert [line[1:3] for line in lines] == [("1_Leaky", n) for n in ("-", *[attempt] * (len(lines) - 2), "-")], log
