"""Compiles AscendC as a program runs, and launches its kernels on torch_npu's current stream.

    program = ascend_rtc.Program(Path(__file__).parent / "kernel" / "kernel.asc")
    program.launch("scale", 8, x, out, ctypes.c_int64(x.numel()), ctypes.c_float(0.5))

It needs CANN 8.5 or later. The libraries come from $ASCEND_HOME_PATH/lib64, or else from the loader's path.
ASCEND_NPU_ARCH names the chip's architecture; the default, dav-2201, is Atlas A2 and A3.
"""

from __future__ import annotations

import base64
import ctypes
import functools
import hashlib
import importlib
import json
import os
import re
from ctypes import byref, c_char_p, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any, NamedTuple, Sequence

_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".inc", ".inl", ".tpp")
_FAULTS_OF_THE_SOURCE = (176003, 176004, 176007)  # compilation, link, name expression
_LOAD_OPTION_MAGIC = 2
_MAGIC_ELF_AICORE = 0x43554245


class RtcError(RuntimeError):
    """The toolkit is missing, or one of its calls failed."""


class RtcCompileError(RtcError):
    """The source does not compile. The message is the compiler's log."""


class RtcOldToolkitError(RtcCompileError):
    """Only a later toolkit can compile it."""


class _Binary(NamedTuple):
    data: bytes
    lowered_names: dict[str, str]


class _LoadOption(ctypes.Structure):
    _fields_ = (("type", ctypes.c_int), ("value", c_uint32 * 4))


class _LoadOptions(ctypes.Structure):
    _fields_ = (("options", ctypes.POINTER(_LoadOption)), ("count", c_size_t))


class Program:
    """A source file and the headers in its folder. Each kernel is compiled when it is first launched."""

    def __init__(self, source: str | os.PathLike[str]) -> None:
        self._source = Path(source).resolve()
        self._binaries: list[_Binary] = []
        self._loaded: dict[tuple[int, bytes], c_void_p] = {}
        self._functions: dict[tuple[int, str], c_void_p] = {}
        self._saved = self._source.parent / "build" / (self._source.name + ".json")
        if self._saved.exists():
            saved = json.loads(self._saved.read_bytes())
            if saved["digest"] == self._digest():
                self._binaries.append(_Binary(base64.b64decode(saved["data"]), saved["lowered_names"]))

    def launch(self, kernel: str, blocks: int, *arguments: Any) -> None:
        """Queues an `extern "C"` kernel by its name, or from CANN 9.1 any other by an expression such as "add<half>".

        An argument is an npu tensor or None for a pointer, and otherwise a ctypes value of the parameter's type.
        """
        if not 0 < blocks < 1 << 16:
            raise ValueError(f"{kernel} was given {blocks} blocks; the count must be from 1 to 65535")
        values = [_as_c_value(argument, number) for number, argument in enumerate(arguments, 1)]
        npu = _npu()
        # Reading the handle makes torch_npu submit the work it still holds, which must come first.
        stream = c_void_p(npu.current_stream().npu_stream)
        start = (self._function(npu.current_device(), kernel), c_uint32(blocks), stream, None)
        if hasattr(_runtime(), "aclrtLaunchKernelWithArgsArray"):
            addresses = (c_void_p * (len(values) + 1))(*map(ctypes.addressof, values))
            _call_runtime("aclrtLaunchKernelWithArgsArray", *start, addresses)
        else:  # before CANN 9.1
            packed = _pack(values)
            _call_runtime("aclrtLaunchKernelWithHostArgs", *start, packed, c_size_t(len(packed)), None, c_size_t(0))

    def precompile(self, expressions: Sequence[str] = ()) -> None:
        """Compiles with no device, into `build/` beside the source, which serves until the source changes."""
        binary = self._compile(expressions)
        data = base64.b64encode(binary.data).decode()
        self._saved.parent.mkdir(exist_ok=True)
        partial = self._saved.with_suffix(f".{os.getpid()}")
        partial.write_text(json.dumps({"digest": self._digest(), "data": data, "lowered_names": binary.lowered_names}))
        partial.replace(self._saved)

    def __deepcopy__(self, memo: Any) -> Program:
        return self  # A copy of a model may share its kernels, and their handles cannot be copied.

    def _function(self, device: int, kernel: str) -> c_void_p:
        if (device, kernel) not in self._functions:
            expressions = [] if re.fullmatch(r"\w+", kernel) else [kernel]
            binary = next((b for b in self._binaries if not expressions or kernel in b.lowered_names), None)
            binary = binary or self._compile(expressions)
            if (device, binary.data) not in self._loaded:
                self._loaded[device, binary.data] = _load(binary.data)
            name = binary.lowered_names.get(kernel, kernel).encode()
            function = c_void_p()
            _call_runtime("aclrtBinaryGetFunction", self._loaded[device, binary.data], name, byref(function))
            self._functions[device, kernel] = function
        return self._functions[device, kernel]

    def _headers(self) -> dict[str, bytes]:
        folder = self._source.parent
        paths = sorted(path for path in folder.rglob("*") if path.suffix in _HEADER_SUFFIXES and path.is_file())
        return {str(path.relative_to(folder)): path.read_bytes() for path in paths}

    def _digest(self) -> str:
        return hashlib.sha256(repr((_architecture(), self._source.read_bytes(), self._headers())).encode()).hexdigest()

    def _compile(self, expressions: Sequence[str]) -> _Binary:
        if expressions and not hasattr(_compiler(), "aclrtcAddNameExpr"):
            raise RtcOldToolkitError(
                f'launching "{expressions[0]}" by a name expression needs CANN 9.1, and this toolkit is older; '
                'give each instance an extern "C" __global__ kernel that calls the template, and launch it by its name'
            )
        headers = self._headers()
        texts, names = _strings(list(headers.values())), _strings([os.fsencode(name) for name in headers])
        source = self._source.read_bytes()
        program = c_void_p()
        _call_compiler(
            "aclrtcCreateProg", byref(program), source, os.fsencode(self._source.name), len(headers), texts, names
        )
        try:
            encoded = {expression: expression.encode() for expression in expressions}
            for text in encoded.values():
                _call_compiler("aclrtcAddNameExpr", program, text)
            error = _compiler().aclrtcCompileProg(program, 1, _strings([f"--npu-arch={_architecture()}".encode()]))
            if error != 0:
                log = _read(program, "aclrtcGetCompileLog").rstrip(b"\0").decode(errors="replace")
                if error in _FAULTS_OF_THE_SOURCE:
                    raise RtcCompileError(log or f"{self._source.name} does not compile (error {error})")
                raise RtcError(f"aclrtcCompileProg failed with error {error}: {log}")
            lowered_names = {expression: _lower(program, text) for expression, text in encoded.items()}
            self._binaries.append(_Binary(_read(program, "aclrtcGetBinData"), lowered_names))
            return self._binaries[-1]
        finally:
            _compiler().aclrtcDestroyProg(byref(program))


def _architecture() -> str:
    return os.environ.get("ASCEND_NPU_ARCH") or "dav-2201"


@functools.lru_cache(maxsize=None)
def _npu() -> Any:
    return importlib.import_module("torch_npu").npu


def _open_library(names: Sequence[str], function: str) -> ctypes.CDLL:
    home = os.environ.get("ASCEND_HOME_PATH")
    reasons = []
    for path in [*(os.path.join(home, "lib64", name) for name in names if home), *names]:
        try:
            library = ctypes.CDLL(path)
            getattr(library, function)
            return library
        except (OSError, AttributeError) as error:
            reasons.append(str(error))
    raise RtcError(f"no library has {function}; source the set_env.sh of CANN 8.5 or later\n" + "\n".join(reasons))


@functools.lru_cache(maxsize=None)
def _compiler() -> ctypes.CDLL:
    return _open_library(["libacl_rtc.so"], "aclrtcCompileProg")


@functools.lru_cache(maxsize=None)
def _runtime() -> ctypes.CDLL:
    library = _open_library(["libacl_rt.so", "libascendcl.so"], "aclrtBinaryLoadFromData")
    library.aclGetRecentErrMsg.restype = c_char_p
    return library


def _call_compiler(name: str, *arguments: Any) -> None:
    error = getattr(_compiler(), name)(*arguments)
    if error != 0:
        raise (RtcCompileError if error in _FAULTS_OF_THE_SOURCE else RtcError)(f"{name} failed with error {error}")


def _call_runtime(name: str, *arguments: Any) -> None:
    error = getattr(_runtime(), name)(*arguments)
    if error != 0:
        reason = (_runtime().aclGetRecentErrMsg() or b"").decode(errors="replace")
        raise RtcError(f"{name} failed with error {error}: {reason}")


def _strings(values: Sequence[bytes]) -> ctypes.Array[c_char_p] | None:
    return (c_char_p * len(values))(*values) if values else None


def _read(program: c_void_p, getter: str) -> bytes:
    size = c_size_t()
    _call_compiler(getter + "Size", program, byref(size))
    buffer = ctypes.create_string_buffer(size.value + 1)
    _call_compiler(getter, program, buffer)
    return buffer.raw[: size.value]


def _lower(program: c_void_p, expression: bytes) -> str:
    name = c_char_p()
    _call_compiler("aclrtcGetLoweredName", program, expression, byref(name))
    return (name.value or b"").decode()


def _load(data: bytes) -> c_void_p:
    option = _LoadOption(_LOAD_OPTION_MAGIC, (c_uint32 * 4)(_MAGIC_ELF_AICORE))
    options = _LoadOptions(ctypes.pointer(option), 1)
    handle = c_void_p()
    _call_runtime("aclrtBinaryLoadFromData", data, c_size_t(len(data)), byref(options), byref(handle))
    return handle


def _as_c_value(argument: Any, number: int) -> Any:
    if argument is None:
        return c_void_p()
    if hasattr(argument, "data_ptr"):
        if argument.device.type != "npu":
            raise ValueError(f"kernel argument {number} is a tensor on {argument.device}; move it to the npu")
        return c_void_p(argument.data_ptr())
    try:
        ctypes.addressof(argument)
    except TypeError:
        raise TypeError(
            f"kernel argument {number} is a Python {type(argument).__name__}, which has no fixed size; "
            "wrap it in the parameter's type, as in ctypes.c_int64(n) or ctypes.c_float(x)"
        ) from None
    return argument


def _pack(values: Sequence[Any]) -> ctypes.Array[ctypes.c_char]:
    """Lays the values out as a C struct would, in a whole number of 8-byte words, and at least one."""
    packed = b""
    for value in values:
        packed += bytes(-len(packed) % ctypes.alignment(value)) + bytes(value)
    return ctypes.create_string_buffer(packed, max(len(packed) + -len(packed) % 8, 8))
