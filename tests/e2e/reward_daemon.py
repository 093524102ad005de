"""A daemon that gives rewards for a leaky ReLU and for a broken operator, and answers for each rung of the ladder."""

from rewards import KERNEL, OPERATOR, Rewards, completion, files

LEAKY, BROKEN = OPERATOR, "level1/2_Broken"

SMALL_LEAKY_RELU = """
import torch

class Model(torch.nn.Module):
    def forward(self, x, slope):
        return torch.nn.functional.leaky_relu(x, slope)

def get_input_groups():
    return [[torch.randn(300), 0.1]]
"""

RIGHT = files()
WRONG = files((KERNEL, "values, slope, length", "values, slope + 1, length"))
UNBUILT = files((KERNEL, "AscendC::LeakyRelu(", "AscendC::Leak("))
ANSWERS = {
    "NO_CANDIDATE": "I cannot.",
    "COMPILE_ERROR": completion(UNBUILT),
    "INCORRECT_NUMERICAL": completion(WRONG),
    "PASSED": completion(RIGHT),
}


def start(site, port=0):
    site.add_operator("1_Leaky", SMALL_LEAKY_RELU)
    site.add_operator("2_Broken", SMALL_LEAKY_RELU.replace("functional.leaky_relu", "functional.no_such_call"))
    daemon = Rewards(site, port=port)
    site.environment["OPSMITH_URL"] = f"http://127.0.0.1:{daemon.port}"
    return daemon
