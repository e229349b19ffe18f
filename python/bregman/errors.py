"""What the package raises, and what it warns of."""


class Error(Exception):
    """The base of every error of the package."""


class DataError(Error, ValueError):
    """The data or a saved result cannot be used. The message gives the place."""


class OptionError(Error, ValueError):
    """An option is unknown, has a bad value, or does not suit the others or the data."""


class MemoryLimitError(Error, MemoryError):
    """The job would not fit in memory, and so was not started."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class MissingFileError(FileError, FileNotFoundError):
    """A file or its folder does not exist."""


class Notice(UserWarning):
    """Something was assumed or left out. `quiet=True` hides these."""


class FitWarning(UserWarning):
    """The result may not be what you want."""


class ConvergenceWarning(FitWarning):
    """The result is not to be relied on, as when the command exits with status 3."""
