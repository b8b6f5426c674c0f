"""How numeric kernels are compiled. No other file touches Numba, whose private parts this uses."""

import gc
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from zlib import crc32

import numpy as np
from numba import njit
from numba.core import event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import register_jitable

# Kernels turn unsigned indices into signed ones with this: `int` would leave them unsigned.
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]
Record = Any  # named numbers that Python and kernels both read and write

_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    # Reordering sums lets loops vectorize. The other fast-math flags assume there is no infinity.
    "fastmath": {"reassoc", "contract"},
    "no_cfunc_wrapper": True,
}


_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(
    r"^from netpen\.((?:families|solvers|sampling)[\w.]*) import (\([^)]*|.*)", re.M
)
# Kernels cannot see a class, unless it is a named tuple.
_PYTHON_CLASS = re.compile(r"^class (?!\w+\(NamedTuple).*\n(?:(?: .*)?\n)*", re.M)


@cache
def _outline(module: str) -> tuple[int, set[str]]:
    """A checksum of what kernels can see of a module, and the modules that it may import."""
    file = _PACKAGE / f"{module.replace('.', '/')}.py"
    text = _PYTHON_CLASS.sub("", file.read_text("utf-8")) if file.is_file() else ""
    imported = set()
    for parent, names in _IMPORT.findall(text):
        imported |= {parent, *(f"{parent}.{name}" for name in re.findall(r"\b[a-z_]+\b", names))}
    return crc32(text.encode()), imported


def source_stamp(module: str) -> str:
    """Changes with the compiled code and constants of `module`, and of those that it imports."""
    seen: set[str] = set()
    found = {"compiled", module.removeprefix("netpen.")}
    while found:
        seen |= found
        found = {name for each in found for name in _outline(each)[1]} - seen
    return f"{crc32(str(sorted({_outline(name)[0] for name in seen})).encode()):08x}"


def _cached(function: Any, **options: Any) -> Any:
    # Numba renews a cache entry when the kernel's own file changes, but not when a subroutine's
    # does. The entry is named after the function, so the name carries a stamp of them all.
    function.__qualname__ += f"_{source_stamp(function.__module__)}"
    try:
        return njit(cache=True, nogil=True, **_OPTIONS, **options)(function)
    except RuntimeError, OSError:  # no cache folder can be written
        _compilation.notice = (
            "netpen is compiling code that it needs, and has no folder to keep it in. Set "
            "NUMBA_CACHE_DIR to a writable folder, so that later runs can reuse it."
        )
        return njit(nogil=True, **_OPTIONS, **options)(function)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    return _cached(function)


def lean_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that makes no arrays.

    It needs no reference counting, which on tuples of arrays is most of the time to compile.
    """
    return _cached(function, _nrt=False)


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """A function that kernels call, and that makes no arrays. Python runs it uncompiled."""
    return register_jitable(_nrt=False, pipeline_class=_LinkOnly, **_OPTIONS)(function)


def allocating_subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """A subroutine that makes arrays for its own use."""
    return register_jitable(_nrt=True, pipeline_class=_LinkOnly, **_OPTIONS)(function)


class _UnfinishedLibrary(JITCodeLibrary):
    """Code that is never run where it stands, so it is neither optimized nor assembled."""

    codegen = SimpleNamespace(set_env=lambda *_: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _LinkOnly(Compiler):
    """Leaves a subroutine to its kernel. Numba would finish it again inside each of its callers."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _UnfinishedLibrary(self.state.targetctx.codegen(), function.__name__)
        return super().compile_extra(function)


def aligned_rows(count: int, width: int, dtype: type = np.float64) -> Any:
    """An empty matrix, at least `width` wide, whose rows start on cache lines."""
    size = np.dtype(dtype).itemsize
    line = 64 // size
    width = (-(-width // line) | 1) * line  # an odd number of lines spreads rows over the cache
    flat: Any = np.empty(count * width + line, dtype)
    first = -flat.ctypes.data % 64 // size
    return flat[first : first + count * width].reshape(count, width)


@cache
def _record_type(integers: str, floats: str) -> np.dtype:
    fields = [(name, "i8") for name in integers.split()] + [(name, "f8") for name in floats.split()]
    return np.dtype((np.record, fields))


def records(count: int, integers: str, floats: str = "") -> Any:
    """An array of zeroed records, with the given field names."""
    return np.zeros(count, _record_type(integers, floats))


def record(integers: str, floats: str = "") -> Record:
    return records(1, integers, floats)[0]


class _Compilation(event.Listener):
    """Says once why the first fit is slow, and holds off the garbage collector meanwhile.

    The collector would take a quarter of the time. Numba compiles in one thread at a time.
    """

    notice = "netpen is compiling code that it needs. Later runs reuse it."
    _paused_for: Any = None

    def on_start(self, started: event.Event) -> None:
        dispatcher = started.data["dispatcher"]
        if not (dispatcher.__module__ or "").startswith("netpen."):  # a jitclass has no module
            return
        if self.notice:
            print(self.notice, file=sys.stderr)
            self.notice = ""
        if gc.isenabled():
            gc.disable()
            self._paused_for = dispatcher

    def on_end(self, ended: event.Event) -> None:
        if ended.data["dispatcher"] is self._paused_for:
            gc.enable()
            self._paused_for = None


_compilation = _Compilation()
event.register("numba:compile", _compilation)
