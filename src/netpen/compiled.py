"""How numeric kernels are compiled."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering sums lets loops vectorize. The other fast-math flags assume there is no infinity.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    return njit(cache=True, nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)  # type: ignore[return-value]


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call, which spares building its Python wrapper."""
    return register_jitable(no_cfunc_wrapper=True, **_OPTIONS)(function)


class _CompilationNotice(event.Listener):
    """Says once why the first fit is slow."""

    announced = False

    def on_start(self, started: event.Event) -> None:
        if not self.announced and started.data["dispatcher"].__module__.startswith("netpen."):
            self.announced = True
            print("netpen is compiling its solver. This happens only once.", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
