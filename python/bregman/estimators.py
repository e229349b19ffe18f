"""Estimators for scikit-learn. An argument of None leaves the choice to the command's default."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    DensityMixin,
    TransformerMixin,
)
from sklearn.utils import check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    validate_data,
)

from bregman import _tables, commands
from bregman._inputs import as_pandas
from bregman.errors import DataError, Notice

# An integer target with more values than this holds amounts.
MOST_CLASSES = 32


class _Estimator(BaseEstimator):
    """The checks of input, and the arguments as options."""

    def _rows(self, X: Any, reset: bool, **checks: Any) -> Any:
        """A frame as it is, since its labels matter, and anything else as an array."""
        if not reset:
            check_is_fitted(self)
        if as_pandas(X) is not None:
            return validate_data(self, X, reset=reset, skip_check_array=True)
        finite = "allow-nan" if self.__sklearn_tags__().input_tags.allow_nan else True
        return validate_data(self, X, reset=reset, ensure_all_finite=finite, **checks)

    def _options(self) -> dict[str, Any]:
        options = self.get_params(deep=False)
        state, others = options.pop("random_state"), options.pop("options")
        is_seed = state is None or isinstance(state, (int, np.integer))
        options["seed"] = state if is_seed else check_random_state(state).randint(2**31)
        return {**options, **(others or {})}

    def _target(self, X: Any, y: Any) -> np.ndarray:
        if y is None:
            name = type(self).__name__
            raise DataError(f"{name} requires y to be passed, but the target y is None")
        y = column_or_1d(y, warn=True)
        check_consistent_length(X, y)
        return np.asarray(y)


class Network(DensityMixin, _Estimator):
    """A network of the columns, or any other model of `bregman.fit`.

    Args:
        model: The family, such as "boltzmann", "potts", "mixed" or "gaussian".
        method: The estimator, such as "pseudolikelihood" or "likelihood".
        l1: A number, "ebic" or "cv", for a sparse network.
        l2: A number, "auto" or "cv".
        gamma: The parameter of EBIC.
        nodewise: "and" or "or", for a regression of each column.
        errors: Whether to test each edge.
        bootstrap: The resamples for each edge's interval.
        random_state: The seed.
        options: Any other options of `bregman.fit`.

    Attributes:
        model_: The fitted `Model`, which has the edges, the nodes and the plots.
    """

    def __init__(
        self,
        model: str | None = None,
        *,
        method: str | None = None,
        l1: float | str | None = None,
        l2: float | str | None = None,
        gamma: float | None = None,
        nodewise: str | None = None,
        errors: bool = False,
        bootstrap: int | None = None,
        random_state: Any = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.model = model
        self.method = method
        self.l1 = l1
        self.l2 = l2
        self.gamma = gamma
        self.nodewise = nodewise
        self.errors = errors
        self.bootstrap = bootstrap
        self.random_state = random_state
        self.options = options

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any = None) -> "Network":
        """Fit the rows, which may have missing cells. `y` is ignored."""
        rows = self._rows(X, True, ensure_min_samples=2, ensure_min_features=2)
        self.model_ = commands.fit(rows, **self._options())
        return self

    def score_samples(self, X: Any) -> np.ndarray:
        """The log-density of each row, which is NaN if it has a gap or a level that the fit never saw."""
        rows = self._rows(X, False)
        frame = as_pandas(rows)
        whole = pd.DataFrame(rows) if frame is None else frame
        kept = ~_tables.unseen(whole, self.model_.summary)
        densities = np.full(len(kept), np.nan)
        if not kept.any():
            return densities
        rows = (rows if frame is None else frame)[kept]
        densities[kept] = self.model_.log_density(rows, missing="drop", quiet=True)
        return densities

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-density of the rows that have one, which most must. `y` is ignored."""
        densities = self.score_samples(X)
        lacking = np.isnan(densities).sum()
        cause = f"{lacking} of {len(densities)} rows have a gap or a level that the fit never saw"
        if 2 * lacking > len(densities):
            raise DataError(
                f'{cause}, so the rest are too few to score; choose a penalty with l2="auto" or l1="ebic"'
            )
        if lacking:
            warnings.warn(f"{cause}, and were not scored", Notice, stacklevel=2)
        return float(np.nanmean(densities))

    def sample(self, n_samples: int = 1, **options: Any) -> Any:
        """Draw a frame of rows."""
        check_is_fitted(self)
        return self.model_.sample(
            n_samples, **{"seed": self._options()["seed"], **options}
        )


class DensityRatio(ClassifierMixin, _Estimator):
    """The ratio of the density of the second class in `classes_` to that of the first.

    It is also a classifier, by Bayes' rule with the classes' shares of the rows.

    Args:
        generator: The loss, such as "logistic" or "kl".
        centres: The most kernels.
        no_quadratic: Whether to use kernels alone.
        random_state: The seed.
        options: Any other options of `bregman.ratio`.

    Attributes:
        classes_: The two values of `y`, sorted.
        ratio_: The fitted `Ratio`, which has the `divergence` and the `overlap`.
    """

    def __init__(
        self,
        generator: str | None = None,
        *,
        centres: int | None = None,
        no_quadratic: bool = False,
        random_state: Any = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.generator = generator
        self.centres = centres
        self.no_quadratic = no_quadratic
        self.random_state = random_state
        self.options = options

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any) -> "DensityRatio":
        """Fit both samples together. `y` says which each row is from, such as 1 for the numerator."""
        rows = self._rows(X, True, ensure_min_samples=2)
        labels, frame = self._target(rows, y), as_pandas(rows)
        check_classification_targets(labels)
        classes = np.unique(labels)
        if len(classes) != 2:
            found = "1 class" if len(classes) == 1 else f"{len(classes)} classes"
            raise DataError(f"Only binary classification is supported. `y` has {found}")
        above, rows = labels == classes[1], rows if frame is None else frame
        self.ratio_ = commands.ratio(rows[above], rows[~above], **self._options())
        self.classes_, self._odds = classes, above.sum() / (~above).sum()
        return self

    def ratio(self, X: Any) -> np.ndarray:
        """The ratio of the densities at each row."""
        rows = self._rows(X, False)
        return self.ratio_.at(rows, quiet=True)

    def decision_function(self, X: Any) -> np.ndarray:
        """The log odds of the second class."""
        with np.errstate(divide="ignore"):
            return np.log(self.ratio(X) * self._odds)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class."""
        odds = self.decision_function(X)
        return np.exp(-np.logaddexp(0, np.c_[odds, -odds]))

    def predict(self, X: Any) -> np.ndarray:
        """The likelier class."""
        odds = self.decision_function(X)
        if np.isnan(odds).any():
            raise DataError("`X` has missing cells, and such a row has no class")
        return self.classes_[(odds > 0).astype(int)]


class ScoreFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Estimator):
    """Projects rows on the directions along which a target varies.

    Args:
        rank: The number of directions. By default 2, or 1 for a single column.
        classes: Whether `y` holds classes. By default it does if its type is text,
            truth values, or integers with up to 32 values.
        order: The one moment to decompose. By default all are pooled.
        control: What to subtract from the target.
        random_state: The seed.
        options: Any other options of `bregman.features`, such as `score`.

    Attributes:
        features_: The fitted `Features`, which has the `importance` and a `plot()`.
        components_: The directions, one a row.
        inputs_: The names of their entries. A categorical has several, and an identifier none.
        mean_: The mean of each projection in the fit, which `transform` subtracts.
        scale_: Its standard deviation, by which `transform` divides.
    """

    def __init__(
        self,
        rank: int | None = None,
        *,
        classes: bool | None = None,
        order: int | None = None,
        control: str | None = None,
        random_state: Any = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.rank = rank
        self.classes = classes
        self.order = order
        self.control = control
        self.random_state = random_state
        self.options = options

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def fit(self, X: Any, y: Any) -> "ScoreFeatures":
        """Find the directions."""
        rows = self._rows(X, True, ensure_min_samples=2)
        target, options = self._target(rows, y), self._options()
        if self.rank is None:
            options["rank"] = min(2, self.n_features_in_)
        if self.classes is None and target.dtype.kind in "biu":
            options["classes"] = len(np.unique(target)) <= MOST_CLASSES
        self.features_ = commands.features(rows, target, **options)
        self.components_ = self.features_.arrays["directions"].T
        self.inputs_ = np.array(self.features_.summary["inputs"], dtype=object)
        self._n_features_out = len(self.components_)
        seen = self.features_.project(rows, missing="drop", quiet=True)
        self.mean_, spread = np.nanmean(seen, axis=0), np.nanstd(seen, axis=0)
        self.scale_ = np.where(spread > 0, spread, 1)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The features of each row, standardised so that a penalised learner heeds them."""
        rows = self._rows(X, False)
        projected = self.features_.project(rows, missing="error", quiet=True)
        return (projected - self.mean_) / self.scale_
