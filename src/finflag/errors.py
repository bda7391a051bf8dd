"""The errors that finflag raises on purpose. Each message is one line that names the cause."""


class FinflagError(Exception):
    """Base of every error that a user can fix."""


class InputError(FinflagError, ValueError):
    """A file, table or setting cannot be used as given."""


class ModelError(FinflagError):
    """An encoder, parser or saved model cannot be loaded or applied."""


class StorageError(FinflagError):
    """Something cannot be written, or would replace what is there."""
