import pickle

import numpy as np
import pandas as pd
import pytest
from aetrain import Autoencoder, BadInputError, Detector, Imputer
from sklearn.utils.estimator_checks import check_estimator

pytestmark = pytest.mark.filterwarnings("ignore::aetrain.Note")
QUICK = {"epochs": 20, "settings": {"masked.units": 16, "pretrain.epochs": 0, "finetune.epochs": 1}}


@pytest.mark.parametrize("estimator", [Detector(**QUICK), Imputer(**QUICK)])
def test_scikit_learns_checks_pass(estimator):
    outcomes = check_estimator(estimator, on_skip=None)
    assert sum(outcome["status"] == "passed" for outcome in outcomes) > 40


def test_a_detector_flags_as_the_command_does_and_names_the_causes(aetrain, table):
    detector = Detector(0.9).fit(table)
    faulty = table.assign(small=table.small.mask(table.index == 3, 1e-2))
    detector.save("model")
    faulty.to_csv("faulty.csv", index=False)
    aetrain("score", "model", "faulty.csv", "-o", "scores.csv", "--quantile=0.9")
    scores = pd.read_csv("scores.csv")
    for own in detector, pickle.loads(pickle.dumps(detector)):
        assert (own.predict(faulty) == -1).tolist() == (scores["anomaly"] == 1).tolist()
    assert 10 <= scores["anomaly"].sum() <= 17 and detector.decision_function(faulty).argmin() == 3
    causes = detector.causes(faulty)
    assert causes["id"].isna().all() and causes["large"].isna().equals(table["large"].isna())
    assert causes.idxmax(axis=1).tolist() == scores["cause_1"].tolist() and scores["cause_1"][3] == "small"


def test_an_imputer_gives_back_the_frame_with_its_types_and_only_its_gaps_changed():
    random = np.random.default_rng(0)
    size = random.integers(1, 40, 300)
    full = pd.DataFrame(
        {
            "name": [f"n{i}" for i in range(300)],
            "count": pd.array(size, "Int64"),
            "length": (size / 3 + 0.1 * random.normal(size=300)).astype(np.float32),
            "large": pd.array(size > 20, "boolean"),
            "grade": pd.Categorical(np.where(size > 10, "high", "low"), ["low", "high"], ordered=True),
            "shape": np.where(size % 40 > 25, "round", "flat"),
            "mass": [f"{2 * value} kg" for value in size],
        }
    ).set_index(np.arange(300)[::-1] // 2)
    gone = random.random(full.shape) < 0.1
    gappy = full.mask(gone)
    imputer = Imputer().fit(gappy)
    filled, draws = imputer.transform(gappy), imputer.draw(gappy, 2)
    for frame in filled, *draws:
        pd.testing.assert_frame_equal(frame.mask(gone), gappy)
        assert frame.isna().any().tolist() == [True] + [False] * 6
        assert frame["mass"].str.fullmatch(r"\d+ kg").all()
    assert not draws[0].equals(draws[1])
    for name in "large", "grade", "shape":
        assert (filled[name] == full[name]).mean() > 0.98
    assert (imputer.set_params(means=True).transform(gappy)["count"] % 1 != 0)[gone[:, 1]].mean() > 0.9


def test_an_autoencoder_trains_no_masked_networks_unless_asked(table):
    plain = Autoencoder(epochs=2).fit(table)
    assert plain.schema_["members"] == 0
    plain.save("plain")
    with pytest.raises(BadInputError, match="has no masked networks"):
        Imputer.load("plain")
    assert (
        Autoencoder(epochs=2, settings={"network.masked": "yes", "masked.epochs": 1})
        .fit(table)
        .schema_["members"]
        == 5
    )
