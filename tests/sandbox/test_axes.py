import os
import random
from fractions import Fraction

from sandbox.worker.axes import evaluate

AXES = {"n": 12, "m": 5}
WORDS = [
    *AXES,
    "k",
    "0",
    "2",
    "7",
    "64",
    "0.5",
    "1e400",
    "9" * 30,
    "1j",
    "True",
    "'a'",
    "f(",
    "n.real",
    "\0",
    "\n",
    "，",
]
WORDS += ["+", "-", "*", "/", "//", "%", "**", "(", ")", "(" * 120, "-" * 200] * 2


def test_any_expression_gives_the_length_that_python_would_or_a_value_error():
    dice = random.Random(1)
    lengths = 0
    for _ in range(int(os.environ.get("OPSMITH_FUZZ_ROUNDS", 20_000))):
        expression = " ".join(dice.choices(WORDS, k=dice.randrange(8)))
        try:
            length = evaluate(expression, AXES)
        except ValueError as refusal:
            assert "expression" in str(refusal)
        else:
            assert type(length) is int
            assert 0 <= length == Fraction(eval(expression.strip(), dict(AXES)))
            lengths += 1
    assert lengths > 100
