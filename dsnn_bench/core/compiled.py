"""Loops that Numba turns into machine code, where NumPy would pass over memory many times."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec

from dsnn_bench.core.sharing import off_the_clock

P = ParamSpec("P")

_compilers: list[Callable[[], object]] = []


def compiled(
    argument_types: str, *, fused: bool = False
) -> Callable[[Callable[P, None]], Callable[P, None]]:
    """Compile a loop at its first call, so that a process that runs none never loads Numba.

    The loop writes into its arguments, and checks no index. Its arithmetic is done as written,
    never reordered, so it rounds alike on every processor; but if `fused`, a product and a sum
    round once where the processor can do so. It must use no constant of another module: Numba's
    cache watches only the loop's own file.
    """

    def decorate(loop: Callable[P, None]) -> Callable[P, None]:
        machine_code = functools.cache(lambda: _compile(loop, f"void({argument_types})", fused))
        _compilers.append(machine_code)

        @functools.wraps(loop)
        def call(*args: P.args, **kwargs: P.kwargs) -> None:
            machine_code()(*args, **kwargs)

        return call

    return decorate


def compile_all() -> None:
    """Compile the loops of every module that has been imported so far."""
    for machine_code in _compilers:
        machine_code()


@off_the_clock()
def _compile(loop: Callable[..., None], signature: str, fused: bool) -> Any:
    import numba

    # NumPy's error model spares each division a test for zero, which would forbid vector code.
    jit = functools.partial(
        numba.njit, signature, error_model="numpy", nogil=True, fastmath=fused and {"contract"}
    )
    try:
        return jit(cache=True)(loop)
    except Exception:  # Numba's cache is damaged, or there is nowhere to write it.
        return jit(cache=False)(loop)
