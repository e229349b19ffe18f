import copy
import inspect
import itertools
import pickle

import numpy as np
import pandas as pd
import pytest

import bregman


def test_edges_are_those_of_the_command(network, examples, command, tmp_path):
    command(
        "fit", examples / "survey.csv", "--l2", 1, "--edges", "e.csv", "-o", "m.npz"
    )
    theirs = pd.read_csv(tmp_path / "e.csv", float_precision="round_trip")
    for model in network, bregman.load(tmp_path / "m.npz"):
        pd.testing.assert_frame_equal(model.edges(), theirs, check_exact=True)
    network.save(tmp_path / "ours.npz")
    assert command("show", "ours.npz")["objective"] == network.objective


def test_densities_sum_to_one_and_samples_follow_them(network):
    rows = pd.DataFrame(
        itertools.product(["no", "yes"], repeat=8), columns=network.names
    )
    chances = np.exp(network.log_density(rows))
    assert chances.sum() == pytest.approx(1)
    drawn = network.sample(20_000, seed=1)
    assert np.allclose((drawn == "yes").mean(), chances @ (rows == "yes"), atol=0.015)
    rows.iloc[3, 0] = None
    assert np.isnan(network.log_density(rows, quiet=True)).nonzero()[0].tolist() == [3]


def test_a_target_has_the_logistic_law(network, survey):
    law = network.predict(survey, target="poor_sleep")["poor_sleep=yes"]
    logits = (
        network.arrays["fields"][0] + (survey == "yes") @ network.arrays["couplings"][0]
    )
    assert np.allclose(law, 1 / (1 + np.exp(-logits.astype(float))))


def test_models_pickle(network):
    for twin in pickle.loads(pickle.dumps(network)), copy.deepcopy(network):
        assert (twin.arrays["couplings"] == network.arrays["couplings"]).all()
        assert repr(twin) == repr(network) and twin.sample(5).equals(network.sample(5))


def test_nodes_and_plots(survey, tmp_path):
    model = bregman.fit(survey, l2=1, predictability=True)
    groups = {name: "mood" if k < 4 else "habit" for k, name in enumerate(model.names)}
    nodes = model.nodes(groups=groups)
    assert np.allclose(nodes["strength"], abs(model.arrays["couplings"]).sum(axis=1))
    assert np.allclose(
        nodes["bridge_strength"][:4], abs(model.arrays["couplings"][:4, 4:]).sum(axis=1)
    )
    plot = model.plot(layout=model.layout())
    plot.save(tmp_path / "network.svg")
    assert "poor_sleep" in plot._repr_svg_() == (tmp_path / "network.svg").read_text()


def test_the_summaries_are_those_of_the_command(network, examples, command, tmp_path):
    data, model = examples / "survey.csv", tmp_path / "m.npz"
    network.save(model)
    assert bregman.eval(model, data).loss == command("eval", model, data)["loss"]
    ours = bregman.check(network, data, draws=2000).mean_error
    assert ours == command("check", model, data, "--draws", 2000)["mean_error"]
    ours = bregman.difference(data, by="tired", permutations=19, l2=1)
    theirs = command(
        "difference", data, "--by", "tired", "--permutations", 19, "--l2", 1
    )
    assert ours.p_structure == theirs["p_structure"] and len(ours.table()) == 21
    ours = bregman.compare(data, methods=["pseudolikelihood", "ratio-matching"])
    theirs = command("compare", data, "--methods", "pseudolikelihood,ratio-matching")
    assert list(ours["score"]) == [row["score"] for row in theirs["methods"]]


def test_a_ratio_of_normals_is_log_linear():
    rng = np.random.default_rng(0)
    found = bregman.ratio(rng.normal(0.5, 1, (2000, 1)), rng.normal(0, 1, (2000, 1)))
    at = np.array([[-1.0], [0.0], [1.0]])
    assert np.allclose(np.log(found.at(at)), 0.5 * at[:, 0] - 0.125, atol=0.15)
    assert (pickle.loads(pickle.dumps(found)).at(at) == found.at(at)).all()


def test_features_find_a_direction_and_their_file_projects(tmp_path):
    rows = np.random.default_rng(0).standard_normal((1000, 4))
    found = bregman.features(rows, (rows[:, 0] + rows[:, 1]) ** 2, 1)
    assert abs(found.arrays["directions"][:, 0] @ [1, 1, 0, 0]) > 1.4
    found.save(tmp_path / "f.npz")
    projected = bregman.load(tmp_path / "f.npz").project(rows)
    assert np.allclose(projected, rows @ found.arrays["directions"])


def test_cp_recovers_a_tensor():
    factors = np.random.default_rng(0).standard_normal((3, 6, 2))
    tensor = np.einsum("ir,jr,kr->ijk", *factors)
    arrays = bregman.cp(tensor, 2).arrays
    found = [arrays[name] for name in ("weights", "factor_0", "factor_1", "factor_2")]
    assert np.allclose(np.einsum("r,ir,jr,kr->ijk", *found), tensor)


def test_everything_public_has_a_docstring():
    for name in [*bregman.__all__, "eval"]:
        item = getattr(bregman, name)
        members = [own for key, own in vars(item).items() if not key.startswith("_")]
        assert all(it.__doc__ for it in [item, *filter(inspect.isfunction, members)]), (
            name
        )
