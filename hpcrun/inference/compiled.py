"""How the kernels are compiled. Infinities keep their meaning, since -inf marks a zero likelihood."""

from typing import Any

import numba


def _compiler(**options: Any) -> Any:
    return numba.njit(fastmath={"contract", "reassoc", "nsz", "arcp", "afn"}, error_model="numpy", **options)


kernel = _compiler(cache=True)
#: For inner loops, which cannot allocate and in return do not count references to arrays.
leaf = _compiler(_nrt=False)
inlined = _compiler(_nrt=False, forceinline=True)


@kernel
def start() -> None:
    """Nothing, but the first call of any kernel takes numba a quarter of a second."""
