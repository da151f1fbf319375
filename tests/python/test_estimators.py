import os
import pickle
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from aetrain import RBM, Autoencoder, BadInputError, Error, Note
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

pytestmark = pytest.mark.filterwarnings("ignore::aetrain.Note")


def assert_same_codes(found, expected):
    """NumPy's own comparison takes NaN for equal, and NaN is what a mishandled gap would give."""
    assert np.ptp(expected, axis=0).max() > 0
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("estimator", [Autoencoder(), RBM()])
def test_scikit_learns_checks_pass(estimator):
    outcomes = check_estimator(estimator, on_skip=None)
    assert sum(outcome["status"] == "passed" for outcome in outcomes) > 40


@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (Autoencoder(epochs=100), {"autoencoder__layers": [(30, 1), (30, 12)]}),
        (RBM(), {"rbm__n_components": [1, 40]}),
    ],
)
def test_a_grid_search_over_a_pipeline_finds_the_wider_code(pictures, estimator, grid):
    pipeline = make_pipeline(estimator, LogisticRegression(max_iter=1000))
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(
        pictures / 255, np.load("labels.npy")
    )
    assert search.best_index_ == 1
    assert search.best_score_ > 0.9


def test_fitting_gives_the_commands_model_and_each_loads_the_others(aetrain, pictures):
    np.save("rows.npy", pictures / 255)
    aetrain("init", "rows.npy", "-o", "my.ini", finetune__epochs=20)
    aetrain("my.ini", "-o", "run", finetune__epochs=20)
    fitted = Autoencoder(epochs=20, device="cpu").fit(pictures / 255)
    fitted.save("model")
    aetrain("encode", "model", "rows.npy", "-o", "codes.npy")
    for estimator in fitted, Autoencoder.load("run"), pickle.loads(pickle.dumps(fitted)):
        assert_same_codes(estimator.transform(pictures / 255), np.load("codes.npy"))
    errors = ((fitted.inverse_transform(np.load("codes.npy")) - pictures / 255) ** 2).sum(axis=1)
    np.testing.assert_allclose(fitted.score_samples(pictures / 255), -errors, rtol=1e-4)


def test_frames_with_text_and_gaps_work_as_tables_do(aetrain, train, table):
    train("table.csv", data__id="id")
    aetrain("encode", "run", "table.csv", "-o", "codes.npy")
    with pytest.warns(Note, match="9 of the 600 cells"):
        codes = Autoencoder.load("run").transform(table[table.columns[::-1]])
    assert_same_codes(codes, np.load("codes.npy"))
    fitted = Autoencoder((16, 2), epochs=5).set_output(transform="pandas").fit(table.drop(columns="id"))
    assert list(fitted.transform(table.drop(columns="id")).columns) == ["autoencoder0", "autoencoder1"]
    assert np.isfinite(fitted.impute(table.drop(columns="id"))).sum() == 150 * 6


def test_a_loaded_model_finds_a_frames_numbers_by_name(table):
    numbers = table[["small", "large", "noise"]]
    fitted = Autoencoder(2, epochs=2).fit(numbers)
    fitted.save("model")
    assert_same_codes(Autoencoder.load("model").transform(numbers.iloc[:, ::-1]), fitted.transform(numbers))
    with pytest.raises(BadInputError, match="lacks the column 'noise'"):
        Autoencoder.load("model").transform(numbers.iloc[:, :2])


def test_an_rbms_likelihoods_add_up_to_1_and_its_samples_follow_them():
    states = (np.arange(16)[:, None] >> np.arange(4) & 1).astype(float)
    rbm = RBM(3, method="pcd").fit(states[[0, 3, 3, 15] * 20])
    chances = np.exp(rbm.score_samples(states))
    assert chances.sum() == pytest.approx(1, abs=1e-5)
    hidden = states @ rbm.components_.T + rbm.intercept_hidden_
    expected = -states @ rbm.intercept_visible_ - np.logaddexp(0, hidden).sum(axis=1)
    np.testing.assert_allclose(rbm.free_energy(states), expected, atol=1e-4)
    counts = np.bincount((rbm.sample(2000) @ 2 ** np.arange(4)).astype(int), minlength=16)
    np.testing.assert_allclose(counts / 2000, chances, atol=0.05)
    rbm.save("rbm")
    assert RBM.load("rbm").score(states) == rbm.score(states)


def test_failures_have_the_librarys_messages(train, pictures):
    with pytest.raises(ValueError, match="did you mean 'dropout'"):
        Autoencoder(settings={"finetune.dropuot": 0.1}).fit(pictures)
    with pytest.raises(Error, match="diverged"):
        Autoencoder(learning_rate=1e6).fit(pictures)
    train("pictures.npy")
    with pytest.raises(BadInputError, match="not one RBM"):
        RBM.load("run")


def test_ctrl_c_stops_a_fit_and_leaves_the_library_usable(pictures):
    program = """
import numpy, aetrain
rows = numpy.load("pictures.npy").reshape(-1, 36)
try:
    aetrain.Autoencoder(epochs=10**6, validation=0, verbose=True).fit(rows)
except KeyboardInterrupt:
    print(aetrain.Autoencoder(3, epochs=1).fit_transform(rows).shape)
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=-1, stderr=-1, text=True) as child:
        assert any("finetune" in line for line in child.stderr)
        os.kill(child.pid, signal.SIGINT)
        try:
            assert child.communicate(timeout=120)[0] == "(203, 3)\n"
        finally:
            child.kill()


def test_a_frames_types_decide_what_is_text_and_no_row_is_lost():
    frame = pd.DataFrame(
        {
            "word": ["sum", "NA", "", "a\rb", "SUM"] * 8,
            "zip": ["02134", "10001", " ", "$10", None] * 8,
            "kind": pd.Categorical([10, 20, None, 30, 10] * 8),
        }
    )
    fitted = Autoencoder(2, epochs=1, validation=0).fit(frame)
    found = [column["categories"] for column in fitted.schema_["columns"]]
    assert found == [["a\rb", "NA", "sum"], ["$10", "02134", "10001"], ["10", "20", "30"]]
    codes = fitted.transform(frame)
    assert len(codes) == 40 and np.isnan(fitted.score_samples(frame)[2])
    np.testing.assert_allclose(
        fitted.transform(frame[4:5].assign(zip=np.nan, kind=10.0)), codes[4:5], atol=1e-6, equal_nan=False
    )
    with pytest.raises(BadInputError, match="no columns left"):
        Autoencoder().fit(pd.DataFrame({"id": list(map(str, range(101))), "x": range(101)}))


def test_a_model_decides_which_of_a_frames_columns_are_categories(aetrain, train, table):
    table.assign(flag=table["noise"] > 0, colour=table["noise"].round().astype(int)).to_csv(
        "table.csv", index=False
    )
    train("table.csv", data__id="id", data__categories="colour")
    aetrain("encode", "run", "table.csv", "-o", "codes.npy")
    frame = pd.read_csv("table.csv").drop(columns="id")
    assert_same_codes(Autoencoder.load("run").transform(frame), np.load("codes.npy"))
