"""References that were written for a card, through the built program."""

import json

from harness import COPY_THE_EXAMPLE, LEAKY_RELU_OPERATOR

THROUGH_THE_VENDOR = "import torch, torch_npu, vendor_extras\n" + LEAKY_RELU_OPERATOR.replace(
    "leaky_relu(x,", "leaky_relu(torch_npu.npu_dtype_cast(x if x.is_npu else None, x.dtype).npu(),"
)
NOTES = [
    "the reference ran on opsmith's CPU version of npu_dtype_cast, not on the vendor's own",
    "the reference imports vendor_extras, which this Python lacks, but never uses it",
]


def test_the_verdict_names_what_stood_in_and_so_does_the_cache(site):
    site.add_operator("1_Vendor", THROUGH_THE_VENDOR)
    # The check before the agent starts fills the cache, and the try reads it.
    site.run("--ids", "1", "--rounds", "1", "--agent-command", f"{COPY_THE_EXAMPLE}; opsmith try --json > tried")
    tried = json.loads((site.workspace("1_Vendor") / "tried").read_text())
    for verdict in (site.results()["1_Vendor"]["verdict"], tried):
        assert (verdict["status"], verdict["notes"][:2]) == ("PASSED", NOTES), verdict["message"]


def test_a_reference_that_returns_unwritten_memory_is_told_so(site):
    source = LEAKY_RELU_OPERATOR.replace("torch.nn.functional.leaky_relu(x, slope)", "x.new_empty(4096)")
    done = site.call("eval", site.add_operator("1_Empty", source), "--check-reference", "--backend", "emulator")
    assert done.stdout.startswith("INVALID_REFERENCE")
    assert "it returns memory that it never wrote" in done.stdout


def test_beside_a_card_a_cpu_version_decides_nothing(host):
    source = "import torch_npu\n" + LEAKY_RELU_OPERATOR.replace(
        "torch.nn.functional.leaky_relu(x, slope)", "torch_npu.npu_fast_gelu(x)"
    )
    # The emulator finds a mismatch with the CPU version; and these cards have no kernel for that operator.
    verdict = host.judge(host.add_operator("1_Gelu", source), host.candidate(), "--precheck")
    assert (verdict["status"], verdict["backend"], verdict["notes"]) == ("UNSUPPORTED", "cann", [])
    assert "fastgelu" in verdict["message"].lower().replace("_", "")
