"""References that expect a card or a vendor's package, through the reference's own worker."""

import json
import os
import traceback

import pytest
import torch

from sandbox.worker import reference
from sandbox.worker.exchange import load

OPERATOR = """import contextlib, torch
{head}
class Model(torch.nn.Module):
    def forward(self, x):
        {body}
def get_inputs(): return {inputs}
"""
X = "[torch.tensor([1.0, -2.0]) * torch.rand(1)]"


@pytest.fixture
def expect(tmp_path):
    def run(body, head="", inputs=X, has_cards=False, helper=""):
        """In a child, because the worker adds to PyTorch. Returns its summary, and the first case's record."""
        (tmp_path / "1_Op.py").write_text(OPERATOR.format(head=head, body=body, inputs=inputs))
        (tmp_path / "helper.py").write_text(helper)
        files = {"file": str(tmp_path / "1_Op.py"), "neighbours": [str(tmp_path / "helper.py")]}
        (tmp_path / "operator.json").write_text(json.dumps({**files, "lines": [], "cases_name": "1_Op.json"}))
        job = {"seed": "", "max_cases": 9, "max_case_bytes": 2**20, "has_cards": has_cards}
        (tmp_path / "job.json").write_text(json.dumps(job))
        child = os.fork()
        if child == 0:
            try:
                torch.set_num_threads(1)
                reference.new_folder = lambda: (tmp_path / "run").mkdir() or tmp_path / "run"
                reference.exchange.finish(tmp_path, reference.Task("expect", tmp_path, tmp_path).summarise())
            finally:
                traceback.print_exc()
                os._exit(1)
        assert os.waitpid(child, 0)[1] == 0
        case = tmp_path / "0.json"
        return json.loads((tmp_path / "summary.json").read_text()), case.exists() and json.loads(case.read_text())

    def doubles(*arguments, **named):
        summary, case = run(*arguments, **named)
        assert "error" not in summary, summary["error"]
        assert "fault" not in case, case["fault"]
        output = torch.frombuffer(bytearray((tmp_path / "0.0.0.bin").read_bytes()), dtype=torch.float32)
        torch.testing.assert_close(output, 2 * load(tmp_path / "0.0.pt")[0][0])
        return summary

    run.doubles = doubles
    return run


@pytest.mark.parametrize(
    ("head", "body"),
    [
        ("", "return (x if x.is_npu else None).npu(0).to('npu:0', torch.float32) * 2"),
        ("", "assert x.device.type == 'npu' and f'{x.device}' == str(x.device) == 'npu:0'; return x.cpu() * 2"),
        ("", "return x * torch.full((2,), 2, device=x.device) if x.device.type == 'npu' else x"),
        ("D = torch.device('npu', 0)", "assert isinstance(D, torch.device) and x.device == D; return x.to(D) * 2"),
        ("TWO = torch.ones(2, device='npu') * 2", "return x.to(device=f'npu:{torch.npu.current_device()}') * TWO"),
        ("import torch_npu; torch_npu.npu.set_device(0)", "torch.npu.synchronize(); return x.to(0) * 2"),
        ("import torch.npu; assert torch.npu.is_available()", "torch.npu.manual_seed(1); return x * 2"),
        ("torch.npu.config.allow_internal_format = False", "return torch.nn.PReLU(1, 1).npu().to('npu')(x) * 2"),
        ("", "torch.rand(1, device='npu', generator=torch.Generator('npu').manual_seed(1)); return x * 2"),
        ("torch.set_default_device('npu')", "return x + torch.ones(2) * x"),
        ("", "with torch.device('npu'), torch.npu.stream(torch.npu.Stream()): return x * 2"),
        ("", "y = x.npu().requires_grad_(); return torch.autograd.grad((y * y).sum(), y)"),
        ("from torch_npu.contrib import transfer_to_npu", "assert x.is_cuda; return x.cuda().to('cuda:0') * 2"),
        ("import torch_npu.contrib.transfer_to_npu", "assert torch.cuda.is_available(); return x.cuda() * 2"),
        ("from torch_npu import npu_unwritten", "return x * 2"),
        ("import helper", "return helper.twice(x)"),
        ("", "return x.to(chr(110) + 'pu') * 2"),
        ("def get_init_inputs(): return [torch.zeros(1, device='npu')][:0]", "return x * 2"),
    ],
)
def test_the_device_is_stood_in_for(expect, head, body):
    summary = expect.doubles(body, head, helper="def twice(x): return x.to('npu') * 2")
    assert (summary["cpu_versions"], summary["notes"]) == ([], [])


@pytest.mark.parametrize(
    ("head", "function"),
    [
        ("import torch_npu", "torch_npu.npu_dtype_cast"),
        ("from torch_npu import npu_dtype_cast as cast", "cast"),
        ("from torch_npu import *", "npu_dtype_cast"),
        ("", "torch.ops.npu.npu_dtype_cast.default"),
    ],
)
def test_a_cpu_version_is_named(expect, head, function):
    assert expect.doubles(f"return {function}(x, torch.float32) * 2", head)["cpu_versions"] == ["npu_dtype_cast"]


def test_beside_a_card_no_cpu_version_runs_and_no_other_branch(expect):
    summary, _ = expect("return torch_npu.npu_silu(x) if x.is_npu else x", "import torch_npu", has_cards=True)
    assert summary == {"error": "the reference needs a card: it uses torch_npu.npu_silu", "unsupported": True}


def test_a_branch_for_the_cpu_serves_where_there_is_no_cpu_version(expect):
    summary = expect.doubles("return torch.ops.npu.npu_twice(x) if x.device.type == 'npu' else x * 2")
    assert "told that there is no npu, since otherwise it needs a card: it uses torch.ops.npu" in summary["notes"][0]


@pytest.mark.parametrize(
    ("head", "body", "words"),
    [
        ("import torch_npu", "assert x.is_npu; return torch_npu.npu_x(x)", "needs a card: it uses torch_npu.npu_x"),
        ("", "return torch.ops.npu.npu_dynamic_quant(x, quant_mode='pertensor')", "with quant_mode='pertensor', which"),
        ("", "return torch.ops.npu.npu_silu(x, newer=1)", "npu_silu with newer, which the CPU version lacks"),
        ("", "with torch.autocast('npu'): return x", "needs a card: it uses the npu device"),
        ("import ops", "return ops.twice(x)", "uses ops.twice, and this Python has no package ops"),
        ("from ops.math import TWO", "return x * TWO", "uses ops.math.TWO, and this Python has no package ops"),
        ("import ops\n@ops.jit\ndef twice(x): return 2 * x", "return twice(x)", "uses ops.jit"),
        ("import ops", "return torch.mul(x, other=ops.TWO)", "uses ops.TWO"),
        ("import ops\nclass Base(ops.Base): pass", "return x", "uses ops.Base"),
        ("import ops", "return torch.ops.custom.twice(x)", "imports ops, which this Python lacks, and so"),
        ("from ops import *", "return twice(x)", "imports ops, which this Python lacks, and so"),
        ("import torch.absent", "return x", "No module named 'torch.absent'"),
    ],
)
def test_what_is_lacking_is_named(expect, head, body, words):
    summary, _ = expect(body, head)
    assert summary["unsupported"]
    assert words in summary["error"]


@pytest.mark.parametrize(
    ("head", "body", "is_noted"),
    [
        ("import ops.math as m\nfrom ops import twice", "return x * 2", True),
        ("import ops\n@ops.jit\ndef kernel(n: ops.constant): pass", "return x * 2", True),
        ("", "import ops; return x * 2", True),
        ("try: import ops\nexcept ImportError: ops = None", "return ops.twice(x) if ops else x * 2", False),
        ("ops = None\nwith contextlib.suppress(ImportError): import ops", "return ops or x * 2", False),
        ("try: import helper\nexcept ImportError: helper = None", "return x if helper else x * 2", False),
        ("from importlib.util import find_spec", "return x if find_spec('ops') else x * 2", False),
    ],
)
def test_an_absent_package_may_go_unused(expect, head, body, is_noted):
    notes = expect.doubles(body, head, helper="import ops")["notes"]
    assert notes == ["the reference imports ops, which this Python lacks, but never uses it"] * is_noted


@pytest.mark.parametrize("has_cards", [False, True])
def test_a_missing_16_bit_kernel_runs_in_float32_unless_there_is_a_card(expect, tmp_path, has_cards):
    body = "return torch.nn.functional.avg_pool3d(x, 2)"
    summary, case = expect(body, inputs="[torch.randn(1, 2, 2, 4).half()]", has_cards=has_cards)
    assert summary["beyond_the_cpu"] == has_cards
    if not has_cards:
        assert "no 16-bit CPU kernel for avg_pool3d" in summary["notes"][0]
        output = torch.frombuffer(bytearray((tmp_path / "0.0.0.bin").read_bytes()), dtype=torch.float16)
        torch.testing.assert_close(output, load(tmp_path / "0.0.pt")[0][0].view(4, 2, 2).mean((0, 2)))


def test_indices_that_the_vendor_leaves_undefined_are_brought_within_the_axis(expect, tmp_path):
    body = "return torch.ops.npu.npu_quant_scatter(torch.zeros(2, 4, 2).char(), x, torch.ones(2, 1, 2), torch.ones(2))"
    summary, case = expect(body, inputs="[torch.tensor([1, 6])]")
    assert "indices beyond its axis" in summary["notes"][0]
    assert load(tmp_path / "0.0.pt")[0][0].tolist() == [1, 2]
    assert list((tmp_path / "0.0.0.bin").read_bytes()[::2]) == [0, 1, 0, 0, 0, 0, 1, 0]


def test_a_library_with_no_room_for_its_threads_variables_is_given_its_cure(expect):
    summary, _ = expect("raise ImportError('/lib/libgomp.so.1: cannot allocate memory in static TLS block')")
    assert summary["machine_at_fault"]
    assert summary["error"].endswith("Set LD_PRELOAD=/lib/libgomp.so.1")


@pytest.mark.parametrize(("code", "is_the_cards"), [(161002, False), (207000, False), (207001, True), (507035, True)])
def test_only_the_devices_codes_blame_the_card(code, is_the_cards):
    assert bool(reference.IS_THE_CARDS_FAULT.search(f"call aclnnAdd failed, error code is {code}")) == is_the_cards
