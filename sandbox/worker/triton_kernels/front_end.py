"""Puts a kernel through the front end of Triton's compiler, which refuses much that the interpreter would run."""

from __future__ import annotations

import ast
import re
from typing import Any

import triton
import triton.language as tl
from triton._C.libtriton import ir
from triton.compiler import CompilationError, code_generator
from triton.language import semantic
from triton.runtime import interpreter

from .errors import Lacking, Refused
from .kernel_source import BUILT_INS, Kernels, Source, define_with_its_text
from .semantics import DOUBTS, AscendSemantic, doubt, require
from .unified_buffer import check_room

OPTIONS = interpreter.InterpreterOptions(
    sanitize_overflow=False, default_dot_input_precision="ieee", allowed_dot_input_precisions=("ieee", "hf32", "tf32")
)
ONLY_ON_A_CARD = ("inline_asm_elementwise", "dot_scaled")
EXCEPTIONS_REPR = re.compile(r"""\w+Error\((['"])(.*)\1\)""")
NOT_IN_LOOPS = ("atomic_or", "atomic_xor", "atomic_and", "atomic_xchg", "atomic_cas")


class Generator(code_generator.CodeGenerator):
    def call_Function(self, node: ast.Call, fn: Any, args: Any, kws: Any) -> Any:
        function = getattr(fn, "__func__", fn)
        name = function.__name__ if str(getattr(function, "__module__", "")).startswith("triton.") else ""
        self.cur_node = node
        require(name != "sort", "tl.sort; use sort from triton.language.extra.cann.extension")
        doubt(name == "topk", "tl.topk")
        if name in ONLY_ON_A_CARD:
            raise CompilationError(self.jit_fn.src, node) from Lacking(f"tl.{name}")
        if function is tl.max:
            kws.pop("propagate_nan", None)  # Ascend adds it, and it changes no type.
        is_in_a_loop = any(isinstance(outer, (ast.For, ast.While)) for outer in self.scf_stack)
        require(name not in NOT_IN_LOOPS or not is_in_a_loop, f"tl.{name} in a loop")
        return super().call_Function(node, fn, args, kws)


def use_ascends_rules() -> None:
    code_generator.CodeGenerator = Generator
    semantic.TritonSemantic = AscendSemantic
    ir.OpState.verify = lambda operation: True  # Stock Triton's verifier demands powers of two.


class FrontEnd:
    def __init__(self, sources: list[Source]) -> None:
        self._sources = sources
        self._kernels = Kernels(sources, lambda *parts: triton.JITFunction(define_with_its_text(*parts)), BUILT_INS)

    def check(self, arguments: list[list[Any]], has_double_buffers: bool) -> list[str]:
        """Of the first function, for arguments that are types or constants. Returns warnings."""
        DOUBTS.clear()
        try:
            module = self._generate(arguments)
        except (Refused, Lacking):
            raise
        except Exception as error:
            raise self._explain(error) from None
        place = self._sources[0].place(1)
        doubts = [f"{place}: only later versions of triton-ascend support {each}" for each in sorted(DOUBTS)]
        return check_room(module, has_double_buffers, place) + doubts

    def _generate(self, arguments: list[list[Any]]) -> Any:
        kernel = self._kernels.function(0)
        constants = {(at,): self._kernels.value(each) for at, each in enumerate(arguments) if each[0] != "type"}
        types = [
            tl.str_to_ty(as_signature(each[1]), None) if each[0] == "type" else tl.constexpr(constants[(at,)]).type
            for at, each in enumerate(arguments)
        ]
        context = ir.context()
        ir.load_dialects(context)
        file, line = code_generator.get_jit_fn_file_line(kernel)
        generator = Generator(
            context,
            code_generator.ASTFunction([], types, constants, {}),
            kernel.get_capture_scope(),
            function_name=kernel.__name__,
            jit_fn=kernel,
            is_kernel=True,
            file_name=file,
            begin_line=line,
            options=OPTIONS,
            codegen_fns={"min_dot_size": lambda left, right: (1, 1, 1)},
            module_map={},
            is_gluon=False,
        )
        generator.visit(kernel.parse())
        generator.module.context = context
        return generator.module

    def _explain(self, error: BaseException) -> Exception:
        """The innermost cause, at the innermost line that is the candidate's."""
        place, line, cause = self._sources[0].place(1), "", error
        while True:
            source = next((each for each in self._sources if each.text == getattr(cause, "src", None)), None)
            if source and (number := getattr(getattr(cause, "node", None), "lineno", 0)):
                place, line = source.place(number), "\n" + source.text.split("\n")[number - 1]
            if cause.__cause__ is None:
                break
            cause = cause.__cause__
        if isinstance(cause, Lacking):
            return Lacking(f"{place}: {cause}")
        reason = getattr(cause, "error_message", None) or str(cause) or type(cause).__name__
        if wrapped := EXCEPTIONS_REPR.fullmatch(reason):
            reason = wrapped[2]
        return Refused(f"{place}: error: {reason}{line}")


def as_signature(described: Any) -> Any:
    return described if isinstance(described, str) else tuple(map(as_signature, described))
