"""Probability models whose normaliser cannot be computed.

    model = bregman.fit(frame, l1="ebic")
    model.edges()

Each function is the `bregman` command of its name, with underscores in its options.
"""

from importlib import import_module

from bregman import _native

__version__ = _native.VERSION

# Modules load on first use, so that the command does not wait for pandas.
_HOMES = {
    "commands": "check compare cp difference eval features fit load mutate predict "
    "ratio sample show",
    "errors": "ConvergenceWarning DataError Error FileError FitWarning "
    "MemoryLimitError MissingFileError Notice OptionError",
    "estimators": "DensityRatio Network ScoreFeatures",
    "model": "Model",
    "results": "Decomposition Features Plot Ratio Result",
}
_MODULE_OF = {name: home for home, names in _HOMES.items() for name in names.split()}
# A star import must not hide Python's own `eval`.
__all__ = [name for name in _MODULE_OF if name != "eval"]


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'bregman' has no attribute {name!r}")
    return getattr(import_module(f"bregman.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*_MODULE_OF, "__version__"])
