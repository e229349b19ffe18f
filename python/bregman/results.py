"""What the functions return, apart from models and frames."""

import io
import os
import shutil
import uuid
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from bregman import _tables
from bregman._calls import Reply, call
from bregman._inputs import Source, is_polars, source
from bregman.errors import FileError, MissingFileError, OptionError

PathLike = str | os.PathLike[str]


def replace_file(path: PathLike, write: Callable[[Path], object]) -> None:
    """Write beside a file and then rename, so that a failure leaves the old one whole."""
    target = Path(os.path.realpath(path))
    staged = target.with_name(f".bregman-{uuid.uuid4().hex}.tmp")
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise OSError("it is no file that may be written")
        staged.touch()
        if target.exists():
            shutil.copymode(target, staged)
        write(staged)
        with staged.open("rb+") as file:
            os.fsync(file.fileno())
        staged.replace(target)
    except OSError as error:
        kind = MissingFileError if isinstance(error, FileNotFoundError) else FileError
        raise kind(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        if os.path.lexists(staged):
            staged.unlink()


def require_suffix(path: PathLike, suffix: str) -> None:
    """Refuse a name that promises another format."""
    if Path(path).suffix.lower() not in ("", suffix):
        raise OptionError(
            f"`path` must end in {suffix}, which is what is written: {path}"
        )


def read_arrays(saved: bytes) -> dict[str, np.ndarray]:
    """The arrays of a result file. They are read-only, since a change would do nothing."""
    with np.load(io.BytesIO(saved)) as file:
        arrays = {name: file[name] for name in file.files if name != "meta.json"}
    for array in arrays.values():
        array.flags.writeable = False
    return arrays


class Plot(str):
    """The text of an SVG picture, which a notebook shows."""

    def _repr_svg_(self) -> str:
        return str(self)

    def __repr__(self) -> str:
        return f"<Plot: {len(self)} characters of SVG>"

    def save(self, path: PathLike) -> None:
        """Write it to a `.svg` file."""
        require_suffix(path, ".svg")
        replace_file(path, lambda staged: staged.write_bytes(self.encode()))


class Summarised:
    """A result that prints as the command's summary.

    Attributes:
        summary: What `--json` gives. Its members are also attributes and items.
        sound: False where the command would exit with status 3.
    """

    def __init__(self, reply: Reply, polars: bool = False) -> None:
        self.summary, self.sound = reply.summary, reply.sound
        self._text, self._polars = reply.text, polars

    def __repr__(self) -> str:
        return self._text

    def __getitem__(self, name: str) -> Any:
        return self.summary[name]

    def __getattr__(self, name: str) -> Any:
        if name in vars(self).get("summary", ()):
            return self.summary[name]
        raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.summary]


class Result(Summarised):
    """The summary of a job, with the table and the picture that it has."""

    def __init__(self, reply: Reply, polars: bool = False) -> None:
        super().__init__(reply, polars)
        self._files = reply.files

    def _file(self, name: str) -> bytes:
        if name not in self._files:
            raise OptionError(f"this result has no {name}")
        return self._files[name]

    def table(self) -> Any:
        """The table that the command writes, as a frame."""
        return _tables.for_user(_tables.read(self._file("table")), self._polars)

    def plot(self) -> Plot:
        """The picture that `--plot` draws. A result that was loaded has none."""
        return Plot(self._file("plot").decode())


class Decomposition(Result):
    """The result of `cp`, with the arrays `weights`, `factor_0`, `factor_1` and so on."""

    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        """The arrays of its file."""
        return read_arrays(self._files["saved"])

    def save(self, path: PathLike) -> None:
        """Write the `.npz` file that the command would."""
        require_suffix(path, ".npz")
        replace_file(path, lambda staged: staged.write_bytes(self._files["saved"]))


class Features(Decomposition):
    """The result of `features`, with the arrays `directions` and `weights`."""

    def project(self, data: Any, **options: Any) -> np.ndarray:
        """The features of each row. Those of an array's or frame's dropped rows are NaN."""
        rows = source("data", data)
        inputs = {"saved": Source("the features", self._files["saved"]), "data": rows}
        table = _tables.read(call("project", inputs, options).files["table"])
        names = [f"feature_{j + 1}" for j in range(self.summary["rank"])]
        return _tables.by_line(table, names, rows.rows)


class Ratio(Result):
    """The result of `ratio`. It has no file, so it pickles as its samples, and is fitted anew."""

    def __init__(self, inputs: dict[str, Any], options: dict[str, Any]) -> None:
        sources = {
            name: source(name, data)
            for name, data in inputs.items()
            if data is not None
        }
        reply = call("ratio", sources, options)
        super().__init__(reply, is_polars(inputs["numerator"]))
        self._handle = reply.handle
        self._sources = {name: own.detached() for name, own in sources.items()}
        self._options = {**options, "progress": False}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_handle": None}

    def at(self, data: Any, **options: Any) -> np.ndarray:
        """The ratio at each row, which is NaN if the row has a missing cell."""
        if self._handle is None:
            self._handle = call(
                "ratio", self._sources, self._options, silent=True
            ).handle
        reply = call("ratio", {"data": data}, options, self._handle)
        return _tables.read(reply.files["table"])["ratio"].to_numpy(float)
