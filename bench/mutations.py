"""Seeded one-line edits of a kernel's source, of the kinds that an author gets wrong. The source is clang-formatted."""

from __future__ import annotations

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

TERM = r"[\w.]+"
COUNT = r"(?<=[ (])(length|count|columns|width|sums|depth)(?=\);|\)\);)"
# For each kind, patterns and what replaces one match.
RULES = {
    "bounds": [
        (r" < ", " <= "),
        (r" <= ", " < "),
        (r" > ", " >= "),
        (r" >= ", " > "),
        (r" == ", " != "),
        (r"(; \w+ < [^;]+);", r"\1 - 1;"),
        (COUNT, r"\1 - 1"),
        (COUNT, r"\1 + 1"),
    ],
    "tails": [
        (rf"\(({TERM}) \+ ({TERM}) - 1\) / \2", r"\1 / \2"),
        (r" \+ (15|31)\) /", ") /"),
        (r"[\w.]+ - \w+ < (\w+) \? [\w.]+ - \w+ : \1", r"\1"),
        (rf"Least\([^,()]+, ({TERM})\)", r"Least(\1, \1)"),
        (COUNT, r"\1 / 8 * 8"),
        (COUNT, r"(\1 + 15) / 16 * 16"),
        (r"(\w+ \* sizeof\(T\))\)", r"\1 / 32 * 32)"),
    ],
    "tile loops": [
        (r"for \(([^;]+; [^;]+); .+\) \{", r"if (\1) {"),
        (r"(for \(\w+ \w+ = [^;]+);", r"\1 + 1;"),
        (r"(; \w+ \+= )", r"\g<1>2 * "),
        (r" \+ (start|step|column)\b", ""),
    ],
    "flags": [
        (r"^\s*(Await|SetFlag|WaitFlag)<.*;", ""),
        (r"HardEvent::(\w+)_(\w+)", r"HardEvent::\2_\1"),
        (r"^.*\.(template )?(EnQue|DeQue|FreeTensor)\b.*;", ""),
    ],
    "constants": [
        (r"(?<![\w.])(\d+)(?![\w.])", r"(\1 + 1)"),
        (r"(?<![\w.])([1-9]\d*)(?![\w.])", r"(\1 - 1)"),
        (r"(?<![\w.])(\d[\d.]*(e-?\d+)?f)\b", r"(\1 + 0.01f)"),
        (r"(?<![\w.])([1-9][\d.]*(e-?\d+)?f)\b", "0.0f"),
        (r" \+ (eps|kEpsilon)\b", ""),
    ],
    "operands": [
        (r" \+ ", " - "),
        (r" - ", " + "),
        (r"(?<=[\w)]) \* ", " + "),
        (r" / ", " % "),
        (r" % ", " / "),
        (r"(?<=\w) \+= (?!.*\{)", " = "),
        (r"\b(Add|Div)\(", "Mul("),
        (r"\bMul(s?)\(", r"Add\1("),
        (r"(?<=\()(\w+), (?!\1\b)([a-z]\w*)(?=[,)])", r"\2, \1"),
        (r"(?<=, )([a-z]\w*), (?!\1\b)([a-z]\w*)(?=[,)])", r"\2, \1"),
    ],
}


@dataclass(frozen=True)
class Mutant:
    kind: str
    file: str
    line: int
    text: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.text.strip() or '(deleted)'}"

    def apply(self, kernels: Path) -> None:
        lines = (kernels / self.file).read_text().split("\n")
        lines[self.line - 1] = self.text
        (kernels / self.file).write_text("\n".join(lines))


def mutants_of(source: Path) -> Iterator[Mutant]:
    for number, line in enumerate(source.read_text().split("\n"), 1):
        code = line.partition("//")[0].rstrip()
        for kind, rules in RULES.items():
            for pattern, replacement in rules:
                for match in re.finditer(pattern, code):
                    text = code[: match.start()] + match.expand(replacement) + code[match.end() :]
                    yield Mutant(kind, source.name, number, text)


def draw(kernels: Path, seed: str) -> list[Mutant]:
    """All mutants of a `kernel/` folder, shuffled, with the kinds taking turns. The binding is left alone."""
    generator = random.Random(seed)
    sources = sorted(path for path in kernels.iterdir() if path.name != "pybind11.cpp")
    mutants = list({str(mutant): mutant for source in sources for mutant in mutants_of(source)}.values())
    generator.shuffle(mutants)
    piles = [
        [mutant for mutant in mutants if mutant.kind == kind] for kind in generator.sample(list(RULES), len(RULES))
    ]
    return [pile[turn] for turn in range(len(mutants)) for pile in piles if turn < len(pile)]
