"""How numeric kernels are compiled."""

import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar
from zlib import crc32

import numpy as np
from numba import njit
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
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
    return njit(cache=True, nogil=True, **_OPTIONS, **options)(function)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    return _cached(function)


def lean_kernel(function: Function) -> Function:
    """A kernel that makes no arrays.

    It needs no reference counting, which on tuples of arrays is most of the time to compile.
    """
    return _cached(function, _nrt=False)


def subroutine(function: Function) -> Function:
    """A function that only kernels call, and that makes no arrays.

    One that needs room takes `scratch`, uses its first rows and hands the others on.
    """
    return register_jitable(_nrt=False, **_OPTIONS)(function)


def allocating_subroutine(function: Function) -> Function:
    """A subroutine that makes arrays for its own use."""
    return register_jitable(_nrt=True, **_OPTIONS)(function)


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


class _CompilationNotice(event.Listener):
    """Says once why the first fit is slow."""

    announced = False

    def on_start(self, started: event.Event) -> None:
        module = started.data["dispatcher"].__module__ or ""  # a jitclass's methods have none
        if not self.announced and module.startswith("netpen."):
            self.announced = True
            print("netpen is compiling code that it needs. Later runs reuse it.", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
