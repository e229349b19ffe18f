"""The commands, as functions.

Data may be a path, an array, a pandas or Polars frame, or a list or mapping of
aligned sequences. Options are those of `bregman COMMAND --help`, with underscores.
Every function also takes `seed`, `threads`, `max_memory`, `quiet` and `progress`.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bregman import _tables
from bregman._calls import Reply, call
from bregman._inputs import as_pandas, is_polars, of_frame, source
from bregman.errors import DataError, OptionError
from bregman.model import Model
from bregman.results import Decomposition, Features, PathLike, Ratio, Result


def fit(data: Any, *, groups: Any = None, client: Any = None, **options: Any) -> Model:
    """Fit a model to a table or an alignment.

    Args:
        data: The rows.
        groups: Each variable's group, as a mapping, a frame or a path.
        client: A `dask.distributed.Client`, whose workers compute the resamples of
            `bootstrap` and `stability`, and a Potts model's `nodewise` regressions.
        **options: Such as `model`, `method`, `l1`, `l2`, `errors` and `bootstrap`.
    """
    reply = call("fit", {"data": data, "groups": groups}, options, client=client)
    return Model(reply, is_polars(data))


def load(path: PathLike, **options: Any) -> Any:
    """Open a saved `Model`, `Features` or `Decomposition`, and repeat its warnings."""
    saved = source("path", path)
    reply = call("load", {"path": saved}, options)
    if reply.handle is not None:
        return Model(reply)
    content = saved.detached().content
    assert isinstance(content, bytes)
    reply.files["saved"] = content
    return (Features if reply.summary["model"] == "features" else Decomposition)(reply)


def show(model: Model | PathLike, **options: Any) -> Any:
    """Print the summary of a model or a saved result, and return the result."""
    result = model if isinstance(model, (Model, Result)) else load(model, **options)
    print(result)
    return result


def _model(model: Model | PathLike) -> Model:
    opened = model if isinstance(model, (Model, Result)) else load(model)
    if not isinstance(opened, Model):
        raise OptionError("`model` must be a result of `fit`, or the path of one")
    return opened


def _frame(reply: Reply, polars: bool) -> Any:
    table = _tables.read(reply.files["table"])
    table.attrs["summary"] = reply.summary
    return _tables.for_user(table, polars)


def eval(model: Model | PathLike, data: Any, **options: Any) -> Result:
    """Score a model on other rows: `log_likelihood`, `loss`, and each row in `table()`."""
    return Result(_model(model)._call("eval", options, data=data), is_polars(data))


def sample(model: Model | PathLike, rows: int = 1, **options: Any) -> Any:
    """Draw rows from a model, as `Model.sample` does."""
    return _model(model).sample(rows, **options)


def predict(
    model: Model | PathLike, data: Any, target: str | None = None, **options: Any
) -> Any:
    """Fill a table's missing cells or predict a column, as `Model.predict` does."""
    return _model(model).predict(data, target, **options)


def mutate(model: Model | PathLike, mutants: Any = None, **options: Any) -> Any:
    """A frame of the effects of `mutants` such as "A42G", or of every single mutant."""
    return _frame(
        _model(model)._call("mutate", options, mutants=mutants), is_polars(mutants)
    )


def check(model: Model | PathLike, data: Any, **options: Any) -> Result:
    """Put a model beside data: `mean_error`, `correlation_r`, `mismatch` and `plot()`."""
    return Result(_model(model)._call("check", options, data=data), is_polars(data))


def compare(data: Any, test: Any = None, **options: Any) -> Any:
    """A frame that ranks the `methods` by their score on `test`, or on a fifth of the rows."""
    return _frame(
        call("compare", {"data": data, "test": test}, options), is_polars(data)
    )


def difference(
    data: Any,
    by: str | int,
    *,
    groups: Any = None,
    layout: Any = None,
    client: Any = None,
    **options: Any,
) -> Result:
    """Test whether the networks of the groups of rows in column `by` differ.

    The result has `p_structure` and `p_strength`, each edge's test in `table()`, and
    `plot()`. The workers of a Dask `client` compute the `permutations`.
    """
    inputs = {"data": data, "groups": groups, "layout": layout}
    reply = call("difference", inputs, {"by": by, **options}, client=client)
    return Result(reply, is_polars(data))


def ratio(numerator: Any, denominator: Any, at: Any = None, **options: Any) -> Ratio:
    """Estimate the ratio of two densities from a sample of each.

    `table()` has it at the rows of `at` or of the denominator, and `at()` at any others.
    """
    return Ratio(
        {"numerator": numerator, "denominator": denominator, "at": at}, options
    )


def features(
    data: Any, target: Any, rank: int, *, unlabeled: Any = None, **options: Any
) -> Features:
    """Find `rank` directions along which a target varies.

    `target` is a column's name or position from 1, or else a value for each row.
    """
    if np.ndim(target) > 0:
        data, target = _with_target(data, target)
    inputs = {"data": data, "unlabeled": unlabeled}
    return Features(
        call("features", inputs, {"target": target, "rank": rank, **options})
    )


def _with_target(data: Any, values: Any) -> tuple[Any, str | int]:
    """The data with one more column, and what to call that."""
    if isinstance(data, (str, Path)):
        raise OptionError("with a file, `target` must name one of its columns")
    frame, given = as_pandas(data), as_pandas(values)
    named = frame is not None
    frame = pd.DataFrame(data) if frame is None else frame.copy(deep=False)
    given = pd.DataFrame(np.asarray(values)) if given is None else given
    if given.shape != (len(frame), 1):
        raise DataError(
            f"`target` has the shape {np.shape(values)}, for {len(frame)} rows"
        )
    is_pandas = isinstance(data, pd.DataFrame) and not is_polars(values)
    if is_pandas and hasattr(values, "iloc") and not given.index.equals(frame.index):
        raise DataError(
            "`target` and `data` have different indexes; align them, or pass an array"
        )
    name = given.columns[0] if isinstance(given.columns[0], str) else "target"
    while name in frame.columns:
        name += "_"
    frame[name] = given.iloc[:, 0].array
    return of_frame("data", frame, named), name if named else frame.shape[1]


def cp(tensor: Any, rank: int | range | str, **options: Any) -> Decomposition:
    """Decompose an array into `rank` terms, or choose among a range. NaN is a missing entry."""
    return Decomposition(call("cp", {"tensor": tensor}, {"rank": rank, **options}))
