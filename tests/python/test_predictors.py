"""The predictors that the estimators keep between calls."""

import copy
import gc
import os
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from aetrain import RBM, Autoencoder, Error, Note
from sklearn.base import clone


@pytest.fixture
def rows():
    return np.random.default_rng(3).normal(40, 5, (60, 6))


@pytest.fixture
def fitted(rows):
    return Autoencoder((11, 3), epochs=3, device="cpu").fit(rows)


def predictors(estimator):
    return estimator.model_.idle[1]


def test_few_rows_give_what_many_do_and_keep_one_predictor(fitted, rows):
    many = np.tile(rows, (100, 1))
    codes, scores = fitted.transform(many), fitted.score_samples(many)
    decoded = fitted.inverse_transform(codes)
    assert not predictors(fitted)
    for count in 1, 9, 60:
        for found, expected in (
            (fitted.transform(rows[:count]), codes),
            (fitted.transform(rows[:count].tolist()), codes),
            (fitted.transform(np.asfortranarray(rows[:count])), codes),
            (fitted.score_samples(rows[:count]), scores),
            (fitted.inverse_transform(codes[:count]), decoded),
        ):
            np.testing.assert_allclose(found, expected[:count], 1e-5, 1e-5, equal_nan=False, strict=True)
    assert len(predictors(fitted)) == 1


def test_copies_leave_the_predictor_behind_and_it_goes_with_its_model(fitted, rows):
    codes = fitted.transform(rows)
    for other in pickle.loads(pickle.dumps(fitted)), copy.deepcopy(fitted), clone(fitted).fit(rows):
        assert not predictors(other)
        np.testing.assert_array_equal(other.transform(rows), codes)
    first = weakref.ref(predictors(fitted)[0])
    assert not np.allclose(fitted.fit(rows**2).transform(rows**2), codes)
    gc.collect()
    assert first() is None


def test_changed_parameters_take_effect_at_the_next_call(fitted, rows):
    codes = fitted.transform(rows)
    with pytest.raises(Error, match="no such"):
        fitted.set_params(device="no such").transform(rows)
    np.testing.assert_array_equal(fitted.set_params(device="cpu", settings={}).transform(rows), codes)
    fitted.settings["device.engine"] = "absent"
    with pytest.raises(ValueError, match="absent"):
        fitted.transform(rows)
    refined = fitted.set_params(settings={"apply.refine": "yes"}).transform(rows)
    assert np.abs(refined - codes).max() > 1e-3


def test_threads_share_an_estimator(fitted, rows):
    expected = [fitted.transform(row[None]) for row in rows]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda row: fitted.transform(row[None]), [*rows] * 5))
    np.testing.assert_array_equal(found, expected * 5)
    assert len(predictors(fitted)) <= 4


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gets_an_error_and_can_drop_the_estimator(fitted, rows):
    codes = fitted.transform(rows)
    if (child := os.fork()) == 0:
        status = 1
        try:
            fitted.transform(rows)
        except Error as problem:
            predictors(fitted).clear()
            status = 7 if "after fork" in str(problem) else 1
        finally:
            os._exit(status)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
    np.testing.assert_array_equal(fitted.transform(rows), codes)


def test_one_row_gets_the_same_checks_and_notes_as_many(fitted, rows):
    gappy = np.where(np.arange(6) == 2, np.nan, rows[:1])
    with pytest.warns(Note, match="^1 of the 6 cells"):
        assert np.isfinite(fitted.score_samples(gappy)).all()
    with pytest.raises(ValueError, match="Input X contains infinity"):
        fitted.transform(rows[:1] * np.inf)
    with pytest.raises(ValueError, match="is expecting 6 features"):
        fitted.transform(rows[:1, :5])
    with pytest.raises(ValueError, match="0 sample"):
        fitted.transform(rows[:0])
    with pytest.raises(ValueError, match="Input contains NaN"):
        fitted.inverse_transform(np.array([[0, np.nan, 0]]))
    with pytest.raises(ValueError, match="Input X contains NaN"):
        RBM(3, epochs=1).fit(rows).transform(gappy)
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        clone(fitted).fit(pd.DataFrame(rows, columns=list("abcdef"))).transform(rows[:1])
