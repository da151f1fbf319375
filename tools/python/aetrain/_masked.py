"""The estimators that use masked networks: an outlier detector and an imputer."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import OneToOneFeatureMixin, OutlierMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ._base import FLOAT32, Estimator, Seed
from ._fillings import as_given, columns_of, positions_of
from ._library import BadInputError
from ._model import Model, PathName
from ._predictor import Prediction
from ._rows import is_frame


class MaskedEstimator(Estimator):
    members: int | None
    epochs: int | None
    window: int

    @classmethod
    def load(cls, path: PathName) -> Self:
        """From a model file or a run folder that has masked networks."""
        model = Model.load(path)
        schema = model.describe()
        if not schema["members"]:
            raise BadInputError(f"{path} has no masked networks; train it with network.masked = yes")
        return cls().set_params(members=schema["members"], window=schema.get("window", 1))._adopt(model)  # type: ignore[no-any-return]

    def _training_keys(self) -> dict[str, object]:
        return {
            "network.masked": "yes",
            "network.shortcut": "auto",
            "data.split": "distinct" if self.window == 1 else "last",
            "data.window": self.window,
            "masked.members": self.members,
            "masked.epochs": self.epochs,
        }

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class Detector(OutlierMixin, MaskedEstimator):
    """Finds anomalous rows, as `aetrain score` does. The rows that it is fitted on get honest scores too.

    quantile: the share of ordinary rows that are to be inliers.
    members: how many networks. epochs: for those. What is left as None is chosen from the data.
    window: how many consecutive rows of a series are judged together.
    settings: any other config keys, such as {"data.ignore": "note"}.
    """

    def __init__(
        self,
        quantile: float = 0.99,
        *,
        members: int | None = None,
        epochs: int | None = None,
        window: int = 1,
        device: str = "auto",
        settings: Mapping[str, object] | None = None,
        random_state: Seed = 1,
        verbose: bool = False,
    ) -> None:
        self.quantile = quantile
        self.members = members
        self.epochs = epochs
        self.window = window
        self.device = device
        self.settings = settings
        self.random_state = random_state
        self.verbose = verbose

    @classmethod
    def load(cls, path: PathName) -> Self:
        """From a model file or a run folder that has masked networks. It has the model's quantile."""
        detector = super().load(path)
        detector.quantile = detector.schema_["score_quantile"]
        return detector

    def _training_keys(self) -> dict[str, object]:
        return {**super()._training_keys(), "apply.quantile": self.quantile}

    def _adopt(self, model: Model) -> Self:
        super()._adopt(model)
        self.offset_ = -float(np.float32(self.schema_["score_threshold"]))
        return self

    def score_samples(self, X: ArrayLike) -> NDArray[np.float64]:
        """Each row's anomaly score, negated: the lower, the more anomalous. NaN for a row of gaps alone."""
        return -self._predict(Prediction.ANOMALY_SCORES, X, FLOAT32)[:, 0].astype(np.float64)

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """Below 0 for an anomaly."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> NDArray[np.int_]:
        """-1 for an anomaly, and else 1."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def causes(self, X: ArrayLike) -> Any:  # noqa: ANN401
        """Each cell's share of its row's score; NaN for a gap, and in a column that is not learnt."""
        own = self._details(X)[:, 3:]
        shares = np.full((len(own), np.shape(X)[1]), np.nan)
        for column, position in enumerate(positions_of(columns_of(self.schema_), X)):
            if position is not None:
                shares[:, position] = own[:, column]
        return type(X)(shares, X.index, X.columns) if is_frame(X) else shares


class Imputer(OneToOneFeatureMixin, TransformerMixin, MaskedEstimator):
    """Fills gaps, as `aetrain impute` does. A data frame comes back as the same frame.

    means: give numbers their expected values, in place of values that their columns could hold.
    members: how many networks. epochs: for those. What is left as None is chosen from the data.
    window: how many consecutive rows of a series are seen together.
    settings: any other config keys, such as {"data.missing": "-9999"}.
    """

    def __init__(
        self,
        *,
        means: bool = False,
        members: int | None = None,
        epochs: int | None = None,
        window: int = 1,
        device: str = "auto",
        settings: Mapping[str, object] | None = None,
        random_state: Seed = 1,
        verbose: bool = False,
    ) -> None:
        self.means = means
        self.members = members
        self.epochs = epochs
        self.window = window
        self.device = device
        self.settings = settings
        self.random_state = random_state
        self.verbose = verbose

    def _fill(self, X: ArrayLike, keys: Mapping[str, object], copies: int = 1) -> list[Any]:
        details, result = self._run("ae_impute", X, {**keys, "apply.details": "yes"})
        return as_given(X, columns_of(self.schema_), details, result["texts"], copies)

    def transform(self, X: ArrayLike) -> Any:  # noqa: ANN401
        return self._fill(X, {"apply.means": "yes" if self.means else "no"})[0]

    def draw(self, X: ArrayLike, n_draws: int = 5) -> list[Any]:
        """Copies of X with sampled fillings, for multiple imputation."""
        check_is_fitted(self, "model_")
        if n_draws < 1:
            raise BadInputError(f"n_draws is {n_draws}, and must be at least 1")
        return self._fill(X, {"apply.draws": n_draws, "run.seed": self._seed()}, n_draws)
