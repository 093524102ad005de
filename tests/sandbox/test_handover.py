"""What a candidate is handed: the reference's weights, and inputs with their strides."""

import pytest
import torch
from torch import nn

from sandbox.worker.constructors import Constructors
from sandbox.worker.models import Draw, Models
from sandbox.worker.tensors import copy_to

F = nn.functional
ones, zeros, randn = torch.ones, torch.zeros, torch.randn


def module(forward, **makers):
    """A model's class, whose members are made in that order."""

    def construct(self):
        nn.Module.__init__(self)
        for name, make in makers.items():
            value = make()
            self.register_buffer(name, value.tensor) if isinstance(value, Buffer) else setattr(self, name, value)

    return type("Model", (nn.Module,), {"__init__": construct, "forward": forward})


class Buffer:
    def __init__(self, tensor):
        self.tensor = tensor


def parameter(make, *shape):
    return lambda: nn.Parameter(make(*shape))


def judge(reference, candidate):
    """Whether they agree, and the notes for a candidate that does not."""
    model, blueprint = Constructors(reference, [], 5, "cpu").of(0)
    models = Models(candidate, {"blueprint": tuple(blueprint), "seed": 5, "forward_draws": False})
    x = randn(4, 4, 4, 4)
    return torch.allclose(model(x), models.of(Draw([]))(x), atol=1e-3, rtol=1e-3), "\n".join(models.handover_notes)


BATCH_NORM = module(lambda m, x: m.bn(x), bn=lambda: nn.BatchNorm2d(4))
LINEAR = module(lambda m, x: m.fc(x), fc=lambda: nn.Linear(4, 4))


@pytest.mark.parametrize(
    ("reference", "ignoring"),
    [
        (BATCH_NORM, lambda m, x: x * 0.999999),
        (BATCH_NORM, lambda m, x: F.batch_norm(x, zeros(4), m.bn.running_var, m.bn.weight, m.bn.bias)),
        (BATCH_NORM, lambda m, x: F.batch_norm(x, m.bn.running_mean, ones(4), m.bn.weight, m.bn.bias)),
        (module(lambda m, x: m.n(x), n=lambda: nn.LayerNorm(4)), lambda m, x: F.layer_norm(x, [4], m.n.weight)),
        (module(lambda m, x: m.n(x), n=lambda: nn.GroupNorm(2, 4)), lambda m, x: F.group_norm(x, 2, None, m.n.bias)),
        (module(lambda m, x: m.n(x), n=lambda: nn.InstanceNorm2d(4, track_running_stats=True)), lambda m, x: x),
        (module(lambda m, x: m.act(x), act=nn.PReLU), lambda m, x: F.leaky_relu(x, 0.25)),
        (module(lambda m, x: x + m.g * x, g=parameter(torch.full, [4], 1e-6)), lambda m, x: x),
        (module(lambda m, x: x * m.t, t=parameter(torch.tensor, 2.0)), lambda m, x: x * 2),
        (module(lambda m, x: x @ m.mix, mix=parameter(torch.eye, 4)), lambda m, x: x),
        (module(lambda m, x: x - m.centre, centre=lambda: Buffer(zeros(4))), lambda m, x: x),
    ],
)
def test_a_constant_weight_cannot_be_ignored(reference, ignoring):
    assert judge(reference, reference)[0]
    agrees, notes = judge(reference, type("ModelNew", (reference,), {"forward": ignoring}))
    assert (agrees, "do not keep their initial constants" in notes) == (False, True)


def test_a_constant_of_the_formula_stays():
    reference = module(
        lambda m, x: x * m.scale * m.plain + m.eps,
        scale=lambda: Buffer(torch.full([4], 0.5)),
        eps=lambda: Buffer(torch.tensor(1.0)),
        plain=lambda: ones(4),
    )
    assert judge(reference, module(lambda m, x: x * 0.5 + 1))[0]


def three_layers(prefix, suffixes):
    names = [prefix + suffix for suffix in suffixes]
    return module(
        lambda m, x: nn.Sequential(*(getattr(m, name) for name in sorted(names)))(x),
        **dict.fromkeys(names, lambda: nn.Linear(4, 4)),
    )


@pytest.mark.parametrize(
    ("reference", "candidate"),
    [
        (LINEAR, module(lambda m, x: x @ m.w.T + m.b, b=parameter(randn, 4), w=parameter(randn, 4, 4))),
        (LINEAR, module(lambda m, x: x @ m.p.T + m.q, q=lambda: zeros(1, 4), p=lambda: zeros(4, 4))),
        (BATCH_NORM, module(lambda m, x: m.norm(x), norm=lambda: nn.BatchNorm2d(4))),
        (
            BATCH_NORM,
            module(
                lambda m, x: (x - m.mu) / (m.s2 + 1e-5).sqrt() * m.gamma + m.beta,
                s2=lambda: Buffer(ones(4, 1, 1)),
                beta=parameter(zeros, 4, 1, 1),
                mu=lambda: zeros(4, 1, 1),
                gamma=parameter(ones, 4, 1, 1),
            ),
        ),
        (
            module(lambda m, x: m.n(x), n=lambda: nn.LayerNorm(4)),
            module(lambda m, x: F.layer_norm(x, [4], m.p, m.q), q=parameter(zeros, 4), p=parameter(ones, 4)),
        ),
        (three_layers("proj_", "qkv"), three_layers("to_", "vqk")),
        (three_layers("layer", "012"), three_layers("fc", "123")),
        (
            module(lambda m, x: x * m.p + m.q, p=lambda: randn(4), q=lambda: randn(4)),
            module(lambda m, x: x * m.p + m.q, q=parameter(randn, 4), p=lambda: randn(4)),
        ),
    ],
)
def test_weights_reach_a_candidate_under_other_names_and_in_another_order(reference, candidate):
    agrees, notes = judge(reference, candidate)
    assert (agrees, "not handed over" in notes) == (True, False), notes


def test_a_candidate_with_no_place_for_a_weight_is_told_which():
    candidate = module(lambda m, x: x @ m.w.view(4, 4).T + m.b, b=parameter(randn, 4), w=parameter(randn, 16))
    agrees, notes = judge(LINEAR, candidate)
    assert not agrees
    assert "not handed over, since ModelNew has no clear place for them: fc.weight [4, 4]." in notes
    assert "fc.bias to b" in notes


@pytest.mark.parametrize(
    "view",
    [
        lambda t: t[..., :3],
        lambda t: t[1:],
        lambda t: t[:, ::2, 1],
        lambda t: t.transpose(0, 3),
        lambda t: t[1, 1, 1].expand(3, 5),
        lambda t: t.contiguous(memory_format=torch.channels_last),
        lambda t: t[1, 2, 3, 4],
    ],
)
def test_a_view_is_copied_as_it_lies(view):
    host = view(randn(2, 3, 4, 5))
    copy = copy_to("cpu", host)
    assert (copy.stride(), copy.storage_offset()) == (host.stride(), host.storage_offset())
    assert torch.equal(copy, host)
    assert copy.data_ptr() != host.data_ptr()
