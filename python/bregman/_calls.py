"""The one way into the extension: options to text, and messages to warnings."""

import json
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import FrameType
from typing import Any

import numpy as np

from bregman import _native
from bregman._inputs import Source, source
from bregman._progress import ProgressLine, is_watched
from bregman.errors import ConvergenceWarning, FitWarning, Notice


@dataclass(frozen=True)
class Reply:
    """What a job gave."""

    summary: dict[str, Any]
    text: str
    sound: bool
    files: dict[str, bytes]
    handle: _native.Handle | None


def _texts(name: str, value: Any) -> Iterator[str]:
    """An option's value as the command would be given it, once or several times."""
    if isinstance(value, (bool, np.bool_)):
        yield "yes" if value else "no"
    elif isinstance(value, (str, os.PathLike)):
        yield os.fsdecode(value)
    elif isinstance(value, range) and name == "rank" and value.step == 1:
        yield f"{value.start}:{value.stop - 1}"
    elif isinstance(value, Iterable):
        items = list(value)
        if name in ("levels", "methods") and all(np.ndim(item) == 0 for item in items):
            yield (";" if name == "levels" else ",").join(map(str, items))
        else:
            yield from (text for item in items for text in _texts(name, item))
    elif value is not None:
        yield str(value)


def pairs(options: dict[str, Any]) -> list[tuple[str, str]]:
    """The options that are set, each with its text."""
    return [(name, text) for name in options for text in _texts(name, options[name])]


def _warn(message: str, category: type[Warning]) -> None:
    """Warn at the line that called into the package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def call(
    job: str,
    inputs: dict[str, Any],
    options: dict[str, Any],
    handle: _native.Handle | None = None,
    client: Any = None,
    silent: bool = False,
) -> Reply:
    """Run a job. Inputs and options that are None are left out.

    A `silent` one repeats what was done before, and so warns of nothing.
    """
    options = dict(options)
    quiet, progress = options.pop("quiet", False), options.pop("progress", None)
    sources: dict[str, Source] = {
        name: source(name, data) for name, data in inputs.items() if data is not None
    }
    spread, texts, line = None, pairs(options), ProgressLine()
    if client is not None:
        from bregman._cluster import Spread

        spread = Spread(client, job, sources, texts)
    if not callable(progress):
        shown = not quiet and is_watched() if progress is None else progress
        progress = line if shown else lambda *step: None
    natives = {name: own.native() for name, own in sources.items()}
    try:
        answer = _native.Call(job, natives, texts, handle).run(progress, spread)
    finally:
        line.write("")

    encoded, text, sound = answer["summary"] or ("{}", "", True)
    notices: list[str] = [] if silent else answer["notices"]
    cautions: list[str] = [] if silent else answer["warnings"]
    if spread and not spread.was_used:
        notices.append(
            "`client` was not used: only resamples, permutations and a Potts "
            "model's `nodewise` regressions are spread"
        )
    for notice in [] if quiet else notices:
        _warn(notice, Notice)
    for caution in cautions or ([] if sound or silent else [text]):
        _warn(caution, FitWarning if sound else ConvergenceWarning)
    summary = {"notices": notices, "warnings": cautions, **json.loads(encoded)}
    return Reply(summary, text.rstrip(), sound, answer["files"], answer["handle"])
