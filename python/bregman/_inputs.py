"""Paths, arrays, frames and sequences, as the extension reads them."""

import io
import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bregman.errors import DataError

LONG_ROW_BYTES = 1 << 16
Slicer = Callable[[int, int], bytes]


@dataclass(frozen=True)
class Source:
    """One input: a path, the bytes of a file, or an array with its frame's labels."""

    name: str
    content: bytes | np.ndarray | None = None
    frame: str | None = None

    def native(self) -> str | tuple[str, Slicer, str | None]:
        """What the extension takes."""
        content = self.content
        if content is None:
            return self.name
        if isinstance(content, bytes):
            return self.name, lambda start, end: content[start:end], None
        return self.name, _npy(content), self.frame

    def detached(self) -> "Source":
        """The same with its own copy of the content, for another time or machine."""
        if self.content is None:
            return Source(self.name, Path(self.name).read_bytes())
        if isinstance(self.content, bytes):
            return self
        return Source(self.name, self.content.copy(), self.frame)

    @property
    def rows(self) -> int | None:
        """The number of rows, if the input is an array or a frame."""
        return len(self.content) if isinstance(self.content, np.ndarray) else None


def _npy(array: np.ndarray) -> Slicer:
    """Slices of the array's `.npy` file, which is never made whole."""
    file = io.BytesIO()
    layout = {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
    np.lib.format.write_array_header_1_0(file, layout)
    header, width = file.getvalue(), max(1, array[:1].nbytes)
    # A slice of long rows that lie scattered would copy far more than it needs.
    if array.flags.c_contiguous or width > LONG_ROW_BYTES:
        flat = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
        size = len(header)
        return lambda start, end: (
            header[start:end]
            if start < size
            else bytes(flat[start - size : end - size])
        )

    def piece(start: int, end: int) -> bytes:
        if start < len(header):
            return header[start:end]
        first, skipped = divmod(start - len(header), width)
        rows = array[first : first - (start - end - skipped) // width]
        cells = np.ascontiguousarray(rows).reshape(-1).view(np.uint8)
        return cells[skipped : skipped + end - start].tobytes()

    return piece


def is_polars(data: object) -> bool:
    """Whether it is a Polars frame or series. Polars need not be installed."""
    return type(data).__module__.partition(".")[0] == "polars"


def as_pandas(data: Any) -> pd.DataFrame | None:
    """A pandas or Polars frame or series as a pandas frame, and anything else as None."""
    if isinstance(data, pd.Series):
        return data.to_frame()
    if not is_polars(data):
        return data if isinstance(data, pd.DataFrame) else None
    import polars as pl

    def convert(column: Any) -> Any:
        if column.dtype.is_numeric():
            return column.cast(pl.Float64).to_numpy()
        if column.dtype == pl.Duration:
            return column.to_numpy()
        if column.dtype == pl.Categorical:
            return pd.Categorical(column.to_list())
        if isinstance(column.dtype, pl.Enum):
            scale = column.dtype.categories.to_list()
            return pd.Categorical(column.to_list(), scale, ordered=True)
        return pd.Series(column.to_list(), dtype=object)

    frame = data.to_frame() if isinstance(data, pl.Series) else data.lazy().collect()
    return pd.DataFrame({column.name: convert(column) for column in frame})


def _encode(column: pd.Series) -> tuple[np.ndarray, dict[str, Any] | None]:
    """A column's numbers, or else its places in a list of labels."""
    if column.dtype.kind == "c":
        raise DataError(f"the column {column.name!r} holds complex numbers")
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if column.dtype.kind in "iuf":
        return column.to_numpy(float, na_value=np.nan), None
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, labels = column.cat.codes.to_numpy(), column.cat.categories
        ordered = bool(column.cat.ordered)
    else:
        (codes, labels), ordered = pd.factorize(column), None
    description = {"labels": [str(label) for label in labels], "ordered": ordered}
    return np.where(codes < 0, np.nan, codes), description


def of_frame(name: str, frame: pd.DataFrame, named: bool = True) -> Source:
    """A frame, whose index is ignored."""
    cells, labels = np.empty(frame.shape, order="F"), []
    for position, (_, column) in enumerate(frame.items()):
        cells[:, position], description = _encode(column)
        labels.append(description)
    names = [str(column) for column in frame.columns] if named else None
    return Source(name, cells, json.dumps({"names": names, "labels": labels}))


def _lines(name: str, lines: list[str]) -> Source:
    return Source(name, "".join(f"{line}\n" for line in lines).encode())


def source(name: str, data: Any) -> Source:
    """The input that an argument of this name stands for."""
    if isinstance(data, Source):
        return data
    if isinstance(data, (str, os.PathLike)):
        return Source(os.fsdecode(data))
    if hasattr(data, "read") and not isinstance(data, (pd.DataFrame, pd.Series)):
        content = data.read()
        return Source(name, content.encode() if isinstance(content, str) else content)
    if isinstance(data, (Mapping, pd.Series)) and name == "groups":
        data = pd.DataFrame(dict(data).items(), columns=["name", "group"])
    frame = as_pandas(data)
    if name in ("groups", "layout", "mutants"):
        if frame is not None and (name != "mutants" or frame.shape[1] > 1):
            return Source(name, frame.to_csv(index=False).encode())
        return _lines(name, ["mutant", *(f'"{item}"' for item in np.ravel(data))])
    if getattr(data, "ndim", 0) == 1 and all(isinstance(row, str) for row in data):
        # Labels differ in length, or are one letter each.
        lengths = {len(row) for row in data}
        if len(lengths) == 1 and lengths != {1}:
            frame, data = None, list(data)
    if frame is not None:
        return of_frame(name, frame)
    if isinstance(data, Mapping):
        if all(isinstance(row, str) for row in data.values()):
            return _lines(name, [f">{key}\n{row}" for key, row in data.items()])
        return of_frame(name, pd.DataFrame(data))
    if isinstance(data, (list, tuple)) and data and isinstance(data[0], str):
        return _lines(name, [f">{n}\n{row}" for n, row in enumerate(data, 1)])
    return _of_array(name, data.toarray() if hasattr(data, "toarray") else data)


def _of_array(name: str, data: Any) -> Source:
    try:
        array = np.asanyarray(data)
    except ValueError as error:
        raise DataError(f"{name}: {error}") from None
    if isinstance(array, np.ma.MaskedArray):
        kind = float if array.dtype.kind in "biuf" else object
        array = np.ma.filled(array.astype(kind), np.nan)
    if array.dtype.names:
        return of_frame(name, pd.DataFrame(array))
    if array.ndim in (1, 2) and array.dtype.kind in "OUT":
        # Among texts NumPy turns a NaN into "nan", so the cells are taken as given.
        cells = np.array(data if isinstance(data, list) else array, dtype=object)
        return of_frame(name, pd.DataFrame(cells).infer_objects(), named=False)
    if array.ndim == 0 or array.dtype.kind not in "biuf":
        given = f"{type(data).__name__} of {array.dtype}"
        raise DataError(f"`{name}` must be a path, an array or a frame, not {given}")
    return Source(name, np.asarray(array, float if array.itemsize > 8 else None))
