"""The errors that hpcrun raises on purpose."""


class InputError(Exception):
    """Bad input, which ends a command with status 2.

    Code below the campaign file does not know lines. It names the key at fault, such as
    ``("detectors", "H1")``, ``("data", "duration")`` or ``("parameters", "spin_1z")``, as a source or a
    model sees it, and the caller turns that into a file and a line.
    """

    def __init__(self, message: str, key: tuple[str, ...] = ()) -> None:
        super().__init__(message, key)
        self.message = message
        self.key = key

    def __str__(self) -> str:
        return self.message


class RecoveryError(Exception):
    """A recovery whose numbers cannot be trusted, such as one that keeps failing its audit."""
