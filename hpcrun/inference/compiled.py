"""How the kernels are compiled. Infinities keep their meaning, since -inf marks a zero likelihood."""

from typing import Any

import numba

_OPTIONS: dict[str, Any] = {"fastmath": {"contract", "reassoc", "nsz", "arcp", "afn"}, "error_model": "numpy"}

kernel = numba.njit(cache=True, **_OPTIONS)
#: For inner loops, which cannot allocate and in return do not count references to arrays.
leaf = numba.njit(**_OPTIONS | {"_nrt": False})
inlined = numba.njit(**_OPTIONS | {"_nrt": False, "forceinline": True})
