"""How the kernels are compiled. Infinities keep their meaning, since -inf marks a zero likelihood."""

import numba

_OPTIONS = {"fastmath": {"contract", "reassoc", "nsz", "arcp", "afn"}, "error_model": "numpy"}

kernel = numba.njit(cache=True, **_OPTIONS)
#: For inner loops. It cannot allocate, and so does not count references to arrays, which would triple its time.
leaf = numba.njit(_nrt=False, **_OPTIONS)
inlined = numba.njit(_nrt=False, forceinline=True, **_OPTIONS)
