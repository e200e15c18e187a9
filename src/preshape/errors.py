"""The errors that a user can act on. Each message is one line that names the cause."""


class PreshapeError(Exception):
    """Base of every error that Preshape raises on purpose."""


class InputError(PreshapeError, ValueError):
    """A file, a mask or an option cannot be used as given."""


class OutputError(PreshapeError, OSError):
    """A result cannot be written."""


class TrainingError(PreshapeError, RuntimeError):
    """Learning went wrong, as when a loss stops being finite."""


class MissingExtraError(PreshapeError, ImportError):
    """A feature needs an optional package or weights that are not at hand."""
