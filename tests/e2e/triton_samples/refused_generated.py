"""Launches kernels that a card's compiler refuses, and reports what each was told. `# -> words` must be in it."""

import json

import numpy
import torch
import triton
import triton.language as tl
from numpy import tanh

PLAIN = 3
SMUGGLED = tl.constexpr(numpy.tanh)
KERNELS = []


def refused(function):
    KERNELS.append(triton.jit(function))


def helper(x):
    return x


@triton.jit
def calls_numpy(x):
    return numpy.tanh(x)  # -> numpy.tanh cannot be compiled


@refused
def through_a_helper(p, n):
    tl.store(p, calls_numpy(tl.load(p)))


@refused
def with_torch(p, n):
    tl.store(p, torch.tanh(tl.load(p)))  # -> torch.tanh cannot be compiled


@refused
def with_an_imported_name(p, n):
    tl.store(p, tanh(tl.load(p)))  # -> tanh cannot be compiled


@refused
def with_a_smuggled_function(p, n):
    tl.store(p, SMUGGLED(tl.load(p)))  # -> SMUGGLED cannot be compiled


@refused
def with_plain_python(p, n):
    tl.store(p, helper(tl.load(p)))  # -> helper cannot be compiled


@refused
def with_a_handle(p, n):
    tl.load(p).handle  # noqa: B018  # -> .handle is no attribute that Triton's blocks have


@refused
def with_a_shadowed_module(p, n):
    for numpy in (p,):  # noqa: F402
        numpy.handle  # noqa: B018  # -> .handle is no attribute that Triton's blocks have


@refused
def with_getattr(p, n):
    getattr(p, "handle")  # noqa: B009  # -> getattr cannot be compiled


@refused
def with_a_class(p, n):
    p.__class__()  # -> __class__ cannot be compiled


@refused
def with_an_import(p, n):
    import numpy  # -> unsupported AST node type: Import


@refused
def with_the_interpreters_module(p, n):
    tl.core.builtins.eval("1")  # -> eval cannot be compiled


@refused
def with_a_builtin(p, n):
    eval("1")  # -> eval is not defined


@refused
def with_no_such_function(p, n):
    tl.pow(tl.load(p), 2)  # -> module 'tl' has no attribute 'pow'


@refused
def with_break(p, n):
    for _ in range(n):
        break  # -> unsupported AST node type: Break


@refused
def with_a_plain_global(p, n):
    tl.store(p, PLAIN)  # -> Cannot access global variable PLAIN


@refused
def with_a_variable_size(p, n):
    tl.arange(0, n)  # -> must be of type tl.constexpr


@refused
def with_a_changing_type(p, n):
    total = 0
    for _ in range(n):  # -> Loop-carried variable total
        total += tl.load(p)


@refused
def with_a_large_block(p, n):
    tl.load(p + tl.arange(0, 65536))  # -> ub overflow, requires 2097152 bits while 1572864 bits available


@refused
def with_doubles(p, n):
    tl.load(p + tl.arange(0, 8)).to(tl.float64)  # -> does not support blocks of the dtype fp64


@refused
def with_loads_of_doubles(p, n):
    tl.load(p.to(tl.pointer_type(tl.float64)))  # -> does not support loading the dtype fp64


@refused
def with_sort(p, n):
    tl.sort(tl.load(p + tl.arange(0, 8)))  # -> does not support tl.sort


@refused
def with_integer_gather(p, n):
    tl.gather(tl.arange(0, 8), tl.arange(0, 8), 0)  # -> does not support tl.gather from the dtype int32


@refused
def with_a_mask_of_integers(p, n):
    tl.store(p + tl.arange(0, 8), 0.0, mask=tl.arange(0, 8) % 2)  # -> a mask must hold booleans


@refused
def with_a_lock(p, n):
    while tl.load(p) > 0:
        tl.atomic_xchg(p, 1.0)  # -> does not support tl.atomic_xchg in a loop


class ModelNew(torch.nn.Module):
    def forward(self, x, slope):
        heard = []
        for kernel in KERNELS:
            try:
                kernel[(1,)](x, 2)
            except triton.CompilationError as error:
                heard.append(str(error).split("\n")[0][:170])
        raise RuntimeError(json.dumps(heard))
