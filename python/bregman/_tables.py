"""The tables that the extension writes, as frames."""

import json
from typing import Any

import numpy as np
import pandas as pd


def read(rows: bytes) -> pd.DataFrame:
    """A header and rows, each a JSON array with a comma after it."""
    header, *body = json.loads(b"[" + rows.rstrip(b",\n") + b"]")
    return pd.DataFrame(body, columns=header)


def for_user(frame: pd.DataFrame, polars: bool) -> Any:
    """The frame in the library that the user's data came in."""
    if not polars:
        return frame
    import polars as pl

    def convert(name: str, column: pd.Series) -> Any:
        if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
            return pl.Series(
                name, column.tolist(), pl.Enum(list(column.cat.categories))
            )
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufm":
            return pl.Series(name, column.to_numpy(), nan_to_null=True)
        return pl.Series(
            name, column.astype(object).where(column.notna(), None).tolist()
        )

    return pl.DataFrame([convert(str(name), column) for name, column in frame.items()])


def with_values(frame: pd.DataFrame, summary: dict[str, Any]) -> pd.DataFrame:
    """Turn the labels of a model's variables into numbers, truth values or categories."""
    levels = dict(zip(summary["names"], summary["levels"]))
    kinds = dict(zip(summary["names"], summary["kinds"]))
    columns = {}
    for name, column in frame.items():
        labels = levels.get(name)
        if labels and set(labels) <= {"False", "True"}:
            column = column == "True"
        elif labels:
            numbers = pd.to_numeric(pd.Series(labels), errors="coerce")
            if numbers.notna().all():
                column = column.map(dict(zip(labels, numbers)))
            else:
                ordered = (
                    kinds[name] != "categorical" and "min_separation" not in summary
                )
                column = column.astype(pd.CategoricalDtype(labels, ordered))
        columns[name] = column
    return pd.DataFrame(columns)


def by_line(table: pd.DataFrame, columns: list[str], rows: int | None) -> np.ndarray:
    """Some columns, with NaN for each of an input's rows that the table lacks."""
    if rows is not None:
        table = table.set_index("line").reindex(range(1, rows + 1))
    return table[columns].to_numpy(float)


def _same(values: pd.Series) -> pd.Series:
    """Labels in a form in which the spellings of one level are equal."""
    text = values.astype(str).str.strip().str.casefold()
    text = text.replace({"false": "0", "true": "1"})
    numbers = pd.to_numeric(text, errors="coerce").astype(float)
    return text.where(numbers.isna(), numbers.astype(str))


def _places(frame: pd.DataFrame, names: list[str]) -> list[int | None]:
    """Where a model's variables are in a frame. Those of an array are V1, V2 and so on."""
    places = {f"V{place + 1}": place for place in range(frame.shape[1])}
    places |= {str(name).strip(): place for place, name in enumerate(frame.columns)}
    return [places.get(name.strip()) for name in names]


def unseen(frame: pd.DataFrame, summary: dict[str, Any]) -> np.ndarray:
    """Whether each row has a level that the model lacks."""
    found = np.zeros(len(frame), bool)
    for place, levels in zip(_places(frame, summary["names"]), summary["levels"]):
        if levels and place is not None:
            column = frame.iloc[:, place]
            is_known = _same(column).isin(_same(pd.Series(levels)))
            found |= (column.notna() & ~is_known).to_numpy()
    return found


def _filled(own: pd.Series, fills: pd.Series) -> pd.Series:
    """A column with its gaps filled, in its own spelling, and in its own type if that can."""
    is_category = isinstance(own.dtype, pd.CategoricalDtype)
    # Numbers have no spelling to keep, and may all differ.
    spelt = own.iloc[:0] if own.dtype.kind in "iufm" else own
    labels = pd.Series(own.cat.categories if is_category else spelt.dropna().unique())
    known = dict(zip(_same(labels), labels)) | {str(label): label for label in labels}
    cells = own.astype(object).to_numpy(copy=True)
    gaps = own.isna().to_numpy()
    cells[gaps] = [
        known.get(str(fill), known.get(key, fill))
        for fill, key in zip(fills[gaps], _same(fills[gaps]))
    ]
    result = pd.Series(cells, own.index)
    if is_category:
        new = result[~result.isin(labels)].unique()
        return result.astype(own.cat.add_categories(new).dtype)
    # An integer column may not hold the mean that fills it.
    if own.dtype.kind in "iu" and (result % 1 != 0).any():
        return result.astype(float)
    if own.dtype.kind == "m":
        return own.mask(gaps, pd.to_timedelta(fills.to_numpy(float), "s"))
    return (
        result
        if own.isna().all() and own.dtype.kind == "f" and fills.dtype.kind not in "iuf"
        else result.astype(own.dtype)
    )


def filled(
    original: pd.DataFrame, table: pd.DataFrame, summary: dict[str, Any]
) -> pd.DataFrame:
    """A copy of a frame with its gaps filled from the table. No other cell changes."""
    result, names = original.copy(), summary["names"]
    values = with_values(table, summary)
    for name, place in zip(names, _places(original, names)):
        if place is None:
            result[name] = values[name].array
            continue
        own = original.iloc[:, place]
        if own.isna().any():
            is_typed = own.dtype.kind in "biufm" or own.isna().all()
            result.isetitem(place, _filled(own, (values if is_typed else table)[name]))
    if "converged" in table and "converged" not in original:
        result["converged"] = table["converged"].to_numpy()
    return result


def filled_polars(original: Any, frame: pd.DataFrame) -> Any:
    """A Polars frame with its gaps from the filled pandas frame of it."""
    import polars as pl

    result = original.lazy().collect()
    for name, column in frame.items():
        own = result.get_column(name, default=None)
        if (
            own is not None
            and not own.null_count()
            and not (own.dtype.is_float() and own.is_nan().any())
        ):
            continue
        new = for_user(column.to_frame(), True)[name]
        is_wider = (
            own is None
            or own.dtype == pl.Null
            or (own.dtype.is_integer() and (new % 1 != 0).any())
        )
        if not is_wider:
            # Large integers do not pass through floats unchanged.
            new = (
                own.fill_null(new.cast(own.dtype))
                if own.dtype.is_integer()
                else new.cast(own.dtype)
            )
        result = result.with_columns(new)
    return result
