import _thread
import threading

import numpy as np
import pytest

import bregman


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"lambda_": 1}, "fit has no option `lambda_`"),
        ({"max_passes": 0}, "max_passes=0: expected a whole number of 1 or more"),
        ({"gamma": 1}, '`gamma` needs l1="ebic"'),
        ({"l2": [1, 2]}, "`l2` takes one value"),
        ({"seed": -1}, "seed=-1"),
    ],
)
def test_errors_name_the_arguments(survey, options, words):
    with pytest.raises(bregman.OptionError) as raised:
        bregman.fit(survey, **options)
    assert words in str(raised.value)


def test_errors_are_typed(survey, tmp_path):
    with pytest.raises(FileNotFoundError):
        bregman.fit(tmp_path / "absent.csv")
    with pytest.raises(MemoryError, match="`max_memory`"):
        bregman.fit(survey, max_memory="1kB")
    with pytest.raises(bregman.DataError, match="row 2, column 1"):
        bregman.fit([[0.5, 1.5], [np.inf, 2.5]])
    for data in (
        None,
        3,
        [],
        np.zeros((2, 2, 2)),
        [[1], [1, 2]],
        np.ones((3, 2), complex),
    ):
        with pytest.raises(bregman.Error):
            bregman.fit(data)


def test_a_failed_fit_warns_and_marks_its_tables(survey):
    with pytest.warns(bregman.ConvergenceWarning, match="not an estimate") as caught:
        model = bregman.fit(survey, l2=1, max_passes=2)
    assert caught[0].filename == __file__
    assert not (model.converged or model.sound or model.edges()["converged"].any())


def test_a_refused_save_leaves_the_old_file(network, tmp_path):
    (tmp_path / "data.csv").write_text("kept")
    with pytest.raises(bregman.OptionError):
        network.save(tmp_path / "data.csv")
    with pytest.raises(bregman.MissingFileError):
        network.save(tmp_path / "absent" / "model.npz")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]


def test_another_thread_runs_during_a_fit_and_can_interrupt_it(survey, network):
    started = threading.Event()
    other = threading.Thread(target=lambda: started.wait() and _thread.interrupt_main())
    other.start()
    with pytest.raises(KeyboardInterrupt):
        bregman.fit(survey, bootstrap=10**6, progress=lambda *step: started.set())
    other.join()
    assert bregman.fit(survey, l2=1).objective == network.objective
