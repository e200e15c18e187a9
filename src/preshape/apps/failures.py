"""What goes wrong in work that has to go on."""

from preshape.errors import PreshapeError


class WorkersLostError(PreshapeError, ConnectionError):
    """No picture is to blame, and none can be done."""


def cause_of(error: Exception) -> str:
    """One line, for any error."""
    if isinstance(error, PreshapeError):
        return str(error)
    if isinstance(error, MemoryError):
        return "there is not enough memory for a picture of this size"
    return f"unexpected {type(error).__name__}: {' '.join(str(error).split())}"
