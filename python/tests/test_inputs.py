import numpy as np
import pandas as pd
import polars as pl
import pytest

import bregman

SCALE = ["zero", "NA", "=lots"]


def chain(rows=300):
    return np.random.default_rng(0).standard_normal((rows, 4)).cumsum(axis=1)


def saved(model, folder):
    model.save(folder / "ours.npz")
    return (folder / "ours.npz").read_bytes()


@pytest.mark.parametrize(
    "form",
    [
        lambda x: x,
        np.asfortranarray,
        lambda x: x.astype(">f4"),
        lambda x: (x > 0)[::2],
        lambda x: np.where(x > 2.5, np.nan, x),
    ],
)
def test_an_array_gives_the_bytes_of_the_command(form, command, tmp_path):
    array = form(chain())
    np.save(tmp_path / "table.npy", array)
    command("fit", "table.npy", "-o", "theirs.npz", "--seed", 3)
    ours = saved(bregman.fit(array, seed=3), tmp_path)
    assert ours == (tmp_path / "theirs.npz").read_bytes()


@pytest.mark.parametrize("read", [lambda path: path, pd.read_csv, pl.read_csv])
@pytest.mark.parametrize("name", ["survey.csv", "study.csv"])
def test_a_frame_gives_the_bytes_of_its_file(read, name, examples, command, tmp_path):
    command("fit", examples / name, "--l2", 1, "--no-check", "-o", "theirs.npz")
    model = bregman.fit(read(examples / name), l2=1, no_check=True, quiet=True)
    assert saved(model, tmp_path) == (tmp_path / "theirs.npz").read_bytes()


def test_a_gaussian_has_the_inverse_covariance():
    table = chain()
    expected = np.linalg.inv(np.cov(table.T, bias=True))
    for data in (
        table,
        table.tolist(),
        np.ma.masked_invalid(table),
        table.astype(object),
    ):
        assert np.allclose(bregman.fit(data).arrays["precision"], expected, atol=1e-6)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_ordered_categories_keep_their_order_and_gaps_are_imputed(library):
    table = chain()
    words = [SCALE[rank] for rank in np.digitize(table[:, 0], [-0.5, 0.5])]
    words[5] = None
    if library == "pandas":
        dose = pd.Categorical(words, SCALE, ordered=True)
        frame = pd.DataFrame({"dose": dose, "=effect": table[:, 1]})
    else:
        frame = pl.DataFrame(
            {"dose": pl.Series(words, dtype=pl.Enum(SCALE)), "=effect": table[:, 1]}
        )
    model = bregman.fit(frame)
    assert (model.kinds[0], model.levels[0], model.imputed_cells) == (
        "ordinal",
        SCALE,
        1,
    )
    edges, filled = model.edges(), model.predict(frame)
    assert type(edges) is type(filled) is type(model.sample(3)) is type(frame)
    assert edges["target"][0] == "=effect" and edges["weight"][0] > 0.3
    assert filled["dose"][5] in SCALE and filled["dose"].dtype == frame["dose"].dtype
    assert list(filled["=effect"]) == list(table[:, 1])


def test_categories_of_numbers_are_not_amounts():
    codes = np.digitize(chain(), [-1, 0, 1])
    frame = pd.DataFrame(codes, columns=list("abcd")).astype("category")
    assert bregman.fit(frame).summary["model"] == "potts"


def test_an_identifier_is_left_out_with_a_notice_and_kept_by_predict(survey):
    survey.insert(0, "id", [f"person {n}" for n in range(len(survey))])
    survey.index += 100
    with pytest.warns(bregman.Notice, match="id"):
        model = bregman.fit(survey, l2=1)
    gappy = survey.copy()
    gappy.loc[100, "tired"] = None
    pd.testing.assert_frame_equal(model.predict(gappy), survey)


def test_weights_are_repeated_rows(survey):
    counted = survey.value_counts().reset_index(name="n")
    ours, theirs = bregman.fit(counted, weights="n", l2=1), bregman.fit(survey, l2=1)
    assert np.allclose(ours.arrays["couplings"], theirs.arrays["couplings"], atol=1e-4)


def test_sequences_in_memory_are_an_alignment(examples):
    lines = (examples / "hairpin.fasta").read_text().splitlines()
    records = dict(zip([name[1:] for name in lines[::2]], lines[1::2]))
    models = [bregman.fit(it, focus=1) for it in (records, examples / "hairpin.fasta")]
    pd.testing.assert_frame_equal(models[0].edges(), models[1].edges())
    wild, changed = (
        lines[1],
        lines[1].replace(lines[1][0], "U" if lines[1][0] != "U" else "A", 1),
    )
    effect = bregman.mutate(models[0], [f"{wild[0]}21{changed[0]}"])["effect"][0]
    densities = models[0].log_density([wild, changed], unnormalized=True)
    assert effect == pytest.approx(densities[1] - densities[0])
    series = pd.Series([wild, changed])
    assert (models[0].log_density(series, unnormalized=True) == densities).all()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_predict_changes_nothing_but_the_gaps(library):
    rng = np.random.default_rng(0)
    choices = {
        "padded": ["01", "02", "03"],
        "code": ["1.1", "1.10", "1.2"],
        "truth": ["True", "False"],
        "flag": [True, False],
        " answer ": ["Yes", "yes", "no"],
        "small": [0, 1],
    }
    cells = {
        name: [None, *rng.choice(own, 199).tolist()] for name, own in choices.items()
    }
    if library == "pandas":
        types = {
            "padded": "category",
            "code": "category",
            "small": "Int8",
            "flag": "boolean",
        }
        frame = pd.DataFrame(cells).astype(types)
    else:
        types = {
            "padded": pl.Enum(["01", "02", "03", "04"]),
            "code": pl.Categorical,
            "small": pl.Int8,
        }
        frame = pl.DataFrame(cells, schema_overrides=types)
    model = bregman.fit(frame, l2=1)
    assert sorted(model.levels[1]) == choices["code"]
    filled = model.predict(frame)
    assert filled[1:].equals(frame[1:]) and list(filled.dtypes) == list(frame.dtypes)
    assert all(filled[name][0] in own for name, own in choices.items())


@pytest.mark.filterwarnings("ignore")
def test_a_model_of_an_array_fills_a_frame_by_position():
    rows = np.random.default_rng(0).standard_normal((200, 3))
    model = bregman.fit(rows)
    rows[0, 1] = np.nan
    expected = model.predict(rows).to_numpy()
    for frame in (
        pd.DataFrame(rows, columns=list("abc")),
        pl.DataFrame(rows, list("abc")),
    ):
        filled = model.predict(frame)
        assert list(filled.columns) == list("abc")
        assert np.allclose(filled.to_numpy(), expected)


@pytest.mark.filterwarnings("ignore")
def test_durations_and_decimals_in_text_are_amounts():
    days = np.random.default_rng(0).integers(1, 100, (300, 2))
    frame = pd.DataFrame(
        {
            "wait": pd.to_timedelta(days[:, 0], "D"),
            "price": [f"{n / 4:.2f}" for n in days[:, 1]],
        }
    )
    model = bregman.fit(frame, model="gaussian")
    assert model.arrays["mean"] == pytest.approx(days.mean(axis=0) * [86400, 0.25])
    frame.loc[0, "wait"] = None
    assert 40 < model.predict(frame)["wait"][0].days < 60


def test_a_target_in_another_order_is_refused():
    frame = pd.DataFrame(np.random.default_rng(0).standard_normal((50, 2)))
    with pytest.raises(bregman.DataError, match="different indexes"):
        bregman.features(frame, frame[0][::-1], 1)
