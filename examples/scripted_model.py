"""A scripted model for the example operators. It knows the answers, so its runs say nothing about any pass rate."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from messages_server import Reply, Request

SOLUTIONS = Path(__file__).resolve().parent / "solutions"
TRITON_SOLUTIONS = SOLUTIONS.with_name("triton")


@dataclass
class Mistake:
    file: str
    right: str
    wrong: str
    diagnosis: str
    left_to_the_judge: bool = False  # The model claims success untried, and is resumed with the verdict.


MISTAKES = {
    "1_ScaledAdd": Mistake(
        "kernel/tiles.h",
        right="AscendC::DataCopyPad(At(to, offset), tile, Exactly(count));",
        wrong="AscendC::DataCopy(At(to, offset), tile, count);",
        diagnosis="Only the last elements are wrong: DataCopy rounds down to 32 bytes. The tail needs DataCopyPad.",
        left_to_the_judge=True,
    ),
    "2_Silu": Mistake(
        "kernel/silu.cpp",
        right="AscendC::Muls(divisors, values, -1.0f, length);",
        wrong="AscendC::Negate(divisors, values, length);",
        diagnosis="There is no Negate. Multiplying by -1 does the same.",
    ),
    "3_RowSum": Mistake(
        "kernel/row_sum.cpp",
        right="kTile = 4096;",
        wrong="kTile = 16384;",
        diagnosis="Four buffers of 16384 floats do not fit in the Unified Buffer. The tiles must be smaller.",
    ),
}
TRITON_MISTAKES = {
    "1_ScaledAdd": Mistake(
        "1_ScaledAdd_generated.py",
        right="x + alpha * y, mask=inside)",
        wrong="x + alpha * y)",
        diagnosis="The last tile's store passes the end of the output. It needs the mask too.",
        left_to_the_judge=True,
    ),
    "2_Silu": Mistake(
        "2_Silu_generated.py",
        right="tl.sigmoid(x)",
        wrong="torch.sigmoid(x)",
        diagnosis="A kernel cannot call PyTorch. Triton has a sigmoid of its own.",
    ),
    "3_RowSum": Mistake(
        "3_RowSum_generated.py",
        right="TILE = 4096",
        wrong="TILE = 65536",
        diagnosis="A tile of 65536 floats does not fit in the Unified Buffer. The tiles must be smaller.",
    ),
}


def script_for(operator: str, workspace: str, is_triton: bool = False) -> list[Reply]:
    folder = (TRITON_SOLUTIONS if is_triton else SOLUTIONS) / operator
    paths = [*sorted(folder.glob("*.py")), *sorted(folder.glob("kernel/*.*"))]
    files = {str(path.relative_to(folder)): path.read_text(encoding="utf-8") for path in paths}
    mistake = (TRITON_MISTAKES if is_triton else MISTAKES).get(operator)
    if mistake:
        assert mistake.right in files[mistake.file]
        files[mistake.file] = files[mistake.file].replace(mistake.right, mistake.wrong)

    try_it = Reply("Checking it.", calls=[("Bash", {"command": "opsmith try"})])
    skill = "triton-kernel" if is_triton else "ascendc-kernel"
    script = [
        Reply(
            "I will read the operator and the kernel guide.",
            calls=[("Read", {"file_path": f"{workspace}/{operator}.py"}), ("Skill", {"skill": skill})],
        ),
        Reply(
            thinking="The cases have three dtypes and ragged lengths, so I will compute in float32, tile by tile.",
            calls=[("Write", {"file_path": f"{workspace}/{name}", "content": text}) for name, text in files.items()],
        ),
    ]
    if mistake:
        fix = {"file_path": f"{workspace}/{mistake.file}", "old_string": mistake.wrong, "new_string": mistake.right}
        script.append(Reply("The kernel is finished.") if mistake.left_to_the_judge else try_it)
        script.append(Reply(thinking=mistake.diagnosis, calls=[("Edit", fix)]))
    return [*script, try_it, Reply(f"{operator} is written and checked.")]


def reply_to(request: Request) -> Reply:
    task = re.search(r"the operator (\w+)\.\s+Your workspace is `(.+?)`,", request.user_text)
    if task is None or not (SOLUTIONS / task[1]).is_dir():
        return Reply("I am a script, and know only the example operators.")
    script = script_for(task[1], task[2], "a Triton implementation" in request.user_text)
    return script[min(request.turn, len(script) - 1)]
