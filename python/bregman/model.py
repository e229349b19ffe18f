"""A fitted model."""

from functools import cached_property
from typing import Any, Literal

import numpy as np

from bregman import _tables
from bregman._calls import Reply, call
from bregman._inputs import Source, as_pandas, is_polars, source
from bregman.errors import OptionError
from bregman.results import (
    PathLike,
    Plot,
    Summarised,
    read_arrays,
    replace_file,
    require_suffix,
)


class Model(Summarised):
    """What `fit` and `load` return. It prints as the command's summary, and pickles.

    Tables come back as pandas frames, or as Polars ones if the data were Polars.

    Attributes:
        summary: What `--json` gives, such as `converged`, `names` and `chosen_l2`.
            Its members are also attributes and items.
    """

    def __init__(self, reply: Reply, polars: bool = False) -> None:
        super().__init__(reply, polars)
        self._handle = reply.handle

    def _call(self, job: str, options: dict[str, Any], **inputs: Any) -> Reply:
        return call(job, inputs, options, self._handle)

    def _view(self, name: str, options: dict[str, Any]) -> dict[str, bytes]:
        looks = {look: options.pop(look, None) for look in ("groups", "layout")}
        return self._call(name, options, **looks).files

    def _table(self, name: str, options: dict[str, Any]) -> Any:
        table = _tables.read(self._view(name, options)["table"])
        return _tables.for_user(table, self._polars)

    def __getstate__(self) -> dict[str, Any]:
        kept = {
            name: vars(self)[name] for name in ("summary", "sound", "_text", "_polars")
        }
        return {**kept, "saved": self._call("save", {}).files["saved"]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        saved = Source("the pickled model", state.pop("saved"))
        vars(self).update(
            state, _handle=call("load", {"path": saved}, {}, silent=True).handle
        )

    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        """The arrays of its file, such as `fields` and `couplings`."""
        return read_arrays(self._call("save", {}).files["saved"])

    def save(self, path: PathLike) -> None:
        """Write the `.npz` file that the command would, and that it opens."""
        require_suffix(path, ".npz")
        replace_file(path, lambda staged: self._call("save", {"path": staged}))

    def edges(self, **options: Any) -> Any:
        """Every edge, strongest first. An alignment's take `min_separation`."""
        return self._table("edges", options)

    def nodes(self, **options: Any) -> Any:
        """Each variable's centralities, and its predictability if the fit measured that.

        `groups`, a mapping from names to groups, adds the bridge strength.
        """
        return self._table("nodes", options)

    def layout(self) -> Any:
        """Where `plot` puts each variable, as its option `layout` takes it."""
        return self._table("layout", {})

    def plot(self, **options: Any) -> Plot:
        """The network or the contact map. It takes `groups` and `layout`."""
        return Plot(self._view("plot", options)["text"].decode())

    def edge_plot(self, **options: Any) -> Plot:
        """The strongest edges, with their intervals."""
        return Plot(self._view("edge_plot", options)["text"].decode())

    def node_plot(self, **options: Any) -> Plot:
        """The variables' centralities, with their intervals."""
        return Plot(self._view("node_plot", options)["text"].decode())

    def mutation_plot(self) -> Plot:
        """A heat map of the effect of every single mutant of an alignment's focus."""
        return Plot(self._call("mutation_plot", {}).files["plot"].decode())

    def contacts(
        self, format: Literal["plmc", "ccmpred", "casp_rr"], **options: Any
    ) -> str:
        """The text of another program's file of contact scores."""
        if format not in ("plmc", "ccmpred", "casp_rr"):
            raise OptionError(
                f'`format` must be "plmc", "ccmpred" or "casp_rr", not {format!r}'
            )
        return self._view(format, options)["text"].decode()

    def sample(self, rows: int = 1, **options: Any) -> Any:
        """Draw rows, in the labels of the data. It takes `seed`, `temperature` and `effort`."""
        reply = self._call("sample", {"rows": options.pop("n", rows), **options})
        table = _tables.with_values(_tables.read(reply.files["table"]), self.summary)
        table.attrs["summary"] = reply.summary
        return _tables.for_user(table, self._polars)

    def log_density(self, data: Any, **options: Any) -> np.ndarray:
        """The log-density of each row. That of an array's or frame's dropped row is NaN.

        With `unnormalized=True` it skips ln Z, as it must for a very large model.
        """
        rows = source("data", data)
        table = _tables.read(self._call("eval", options, data=rows).files["table"])
        if "log_density" not in table and not options.get("unnormalized"):
            raise OptionError("this model's ln Z is not known; pass unnormalized=True")
        return _tables.by_line(table, [table.columns[1]], rows.rows)[:, 0]

    def predict(self, data: Any, target: str | None = None, **options: Any) -> Any:
        """The table with every missing cell filled, or else the law of one `target` column.

        A frame keeps its index, its types and every cell that it had.
        """
        reply = self._call("predict", {"target": target, **options}, data=data)
        table, original = _tables.read(reply.files["table"]), as_pandas(data)
        if target is not None:
            table = table if original is None else table.set_axis(original.index)
            return _tables.for_user(table, is_polars(data))
        if original is None:
            return _tables.with_values(table, self.summary)
        table = _tables.filled(original, table, self.summary)
        return _tables.filled_polars(data, table) if is_polars(data) else table
