import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import bregman


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [bregman.Network(), bregman.DensityRatio(), bregman.ScoreFeatures()]
)
def test_conformance(estimator, check):
    check(estimator)


def test_a_grid_search_rejects_a_crushing_penalty(survey):
    search = GridSearchCV(
        bregman.Network(), {"l2": [1e4, 1]}, cv=3, error_score="raise"
    )
    assert search.fit(survey).best_params_ == {"l2": 1}
    assert list(search.best_estimator_.feature_names_in_) == list(survey.columns)


@pytest.mark.filterwarnings("ignore::bregman.FitWarning")
def test_features_feed_a_classifier():
    rows = np.random.default_rng(0).standard_normal((600, 6))
    classes = np.digitize(rows[:, 2] - rows[:, 4], [-0.6, 0.6])
    steps = make_pipeline(bregman.ScoreFeatures(rank=1), LogisticRegression())
    for units in (1, 1e-3):
        assert cross_val_score(steps, units * rows + 5, classes, cv=3).min() > 0.9


def test_a_rare_level_does_not_spoil_a_grid_search():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.choice(list("uvw"), (90, 3)), columns=list("abc"))
    frame.loc[0, "a"] = "z"
    search = GridSearchCV(
        bregman.Network(), {"l2": [0.01, 100]}, cv=3, error_score="raise"
    )
    with pytest.warns(UserWarning) as said:
        assert search.fit(frame).best_params_ == {"l2": 100}
    assert any("1 of 30 rows" in str(one.message) for one in said)


def test_a_few_complete_rows_give_no_score(survey):
    gappy = survey.mask(np.random.default_rng(0).random(survey.shape) < 0.2)
    with pytest.raises(bregman.DataError, match="too few to score"):
        bregman.Network(l2=1).fit(survey).score(gappy)


def test_a_ratio_does_not_depend_on_the_sizes_of_the_samples():
    rng = np.random.default_rng(0)
    rows = np.r_[rng.normal(1, 1, (500, 1)), rng.normal(0, 1, (2000, 1))]
    fitted = bregman.DensityRatio().fit(rows, np.arange(2500) < 500)
    assert fitted.ratio([[0.5]]) == pytest.approx(1, abs=0.15)
    assert fitted.predict_proba([[0.5]])[0, 1] == pytest.approx(0.2, abs=0.03)


def test_a_score_does_not_depend_on_the_coding(survey):
    bits = (survey == survey.iloc[0]).to_numpy()
    scores = [bregman.Network(l2=1).fit(it).score(it) for it in (bits, 2 * bits - 1)]
    assert scores[0] == pytest.approx(scores[1]) and scores[0] > -8 * np.log(2)
