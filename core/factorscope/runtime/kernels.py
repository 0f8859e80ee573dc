"""The one way in which our code is compiled by numba."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, TypeVar, cast

from numba import njit
from numba.extending import register_jitable

from factorscope.runtime.code_digest import code_digest, note_compilation

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(*, helper: bool = False, **options: Any) -> Callable[[Function], Function]:
    """Compile with numba's `options`, free of the GIL. A `helper` is for other kernels to call.

    The rest are for Python to call, and are kept on disk where there is a place to write.
    """

    def decorate(function: Function) -> Function:
        if helper:  # without the wrappers that Python would need, which are slow to compile
            return register_jitable(**{"inline": "never"} | options)(function)

        @cache
        def compiled() -> Any:
            # numba watches the function's own file alone, but names its cache after the function.
            function.__qualname__ = f"{function.__name__}_{code_digest(function.__module__)[:16]}"
            note_compilation(function.__module__)
            try:
                return njit(nogil=True, cache=True, **options)(function)
            except RuntimeError:  # numba found no folder to write in
                return njit(nogil=True, **options)(function)

        @wraps(function)
        def call(*arguments: Any) -> Any:
            return compiled()(*arguments)

        return cast(Function, call)

    return decorate
