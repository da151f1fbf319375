"""What all the scikit-learn estimators share. Each of their parameters stands for a config key."""

from collections.abc import Mapping, Sized
from numbers import Integral
from typing import Any, Self, TypeGuard

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from ._library import ELEMENT_NUMBERS, BadInputError, warn_of
from ._model import Model, PathName
from ._predictor import Prediction
from ._rows import AnyRows, Matrix, Rows, is_frame_of_objects, names_of, rows_of, unmasked

Seed = int | np.random.RandomState | None
NUMBERS = {"dtype": (np.float64, np.float32, np.uint8), "order": "C"}
FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)

DETAILS: dict[str, object] = {"apply.threshold": 0, "apply.details": "yes"}
# The function and the keys that make each prediction without a predictor.
FUNCTIONS: dict[Prediction, tuple[str, dict[str, object]]] = {
    Prediction.CODES: ("ae_encode", {}),
    Prediction.DECODINGS: ("ae_decode", {}),
    Prediction.SCORES: ("ae_score", {"apply.threshold": 0}),
    Prediction.ANOMALY_SCORES: ("ae_score", DETAILS),
}


def is_plain(X: object) -> TypeGuard[NDArray[Any]]:
    """Whether the library can take it as it is."""
    return type(X) is np.ndarray and X.ndim == 2 and X.dtype in ELEMENT_NUMBERS and X.flags.c_contiguous


class Estimator(BaseEstimator):
    device: str
    random_state: Seed
    settings: Mapping[str, object] | None
    verbose: bool

    def _training_keys(self) -> dict[str, object]:
        raise NotImplementedError

    def _keys(self, own: Mapping[str, object]) -> dict[str, object]:
        return {"device.select": self.device, **own, **(self.settings or {})}

    def _seed(self) -> object:
        if isinstance(self.random_state, Integral):
            return self.random_state
        return check_random_state(self.random_state).randint(2**31 - 1)

    def _rows(self, X: Matrix, reset: bool = False) -> AnyRows:
        """A loaded model has no feature names here, and leaves the matching of columns to the library."""
        known = reset or hasattr(self, "n_features_in_")
        if is_frame_of_objects(X):
            return Rows.of_frame(validate_data(self, X, reset=reset, skip_check_array=True) if known else X)
        X = unmasked(X)
        tags = self.__sklearn_tags__().input_tags
        checks = {
            **NUMBERS,
            "ensure_all_finite": "allow-nan" if tags.allow_nan else True,
            "accept_sparse": "csr" if tags.sparse else False,
        }
        return rows_of(
            validate_data(self, X, reset=reset, **checks) if known else check_array(X, **checks), names_of(X)
        )

    def _adopt(self, model: Model) -> Self:
        self.model_ = model
        self.schema_ = model.describe()
        self._n_features_out = self.schema_["code"]
        return self

    def _run(
        self, function: str, X: Matrix, keys: Mapping[str, object]
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        check_is_fitted(self, "model_")
        with self._rows(X).open() as data:
            return self.model_.run(function, self._keys(keys), data)

    def _details(self, X: Matrix) -> NDArray[np.float64]:
        """Each row's error, score and flag, and then the share of each of the model's columns."""
        return self._run("ae_score", X, DETAILS)[0]

    def _suits_predictor(self, rows: Sized) -> bool:
        """A predictor has no use for the [apply] keys, and tells no profile."""
        return len(rows) <= self.model_.quick_rows and not (
            self.settings
            and any(key.lower().startswith(("apply.", "device.profile")) for key in self.settings)
        )

    def _checked(self, kind: Prediction, X: Matrix) -> AnyRows:
        if kind is Prediction.DECODINGS:
            return rows_of(check_array(unmasked(X), accept_sparse="csr", dtype=np.float64, order="C"))
        return self._rows(X)

    def _can_skip_checks(self, kind: Prediction, X: NDArray[Any]) -> bool:
        """scikit-learn's checks take longer than a row does. Of a plain array of the right width, they can
        fault only values that the library refuses or notes too."""
        if kind is Prediction.DECODINGS:
            return bool(X.shape[1] == self._n_features_out)
        width = getattr(self, "n_features_in_", X.shape[1])
        return bool(X.shape[1] == width) and not hasattr(self, "feature_names_in_")

    def _predict(self, kind: Prediction, X: Matrix, element: np.dtype[Any]) -> NDArray[Any]:
        """`element` is the type that a predictor is to give."""
        if not hasattr(self, "model_"):
            check_is_fitted(self, "model_")
        unchecked = X if is_plain(X) and self._can_skip_checks(kind, X) and self._suits_predictor(X) else None
        rows = self._checked(kind, X) if unchecked is None else Rows(unchecked)
        if unchecked is None and not self._suits_predictor(rows):
            function, keys = FUNCTIONS[kind]
            with rows.open() as data:
                output = self.model_.run(function, self._keys(keys), data)[0]
            return output[:, 1:2] if kind is Prediction.ANOMALY_SCORES else output
        try:
            output, notes = self.model_.predict(kind, self._keys({}), rows, element)
        except BadInputError:
            if unchecked is not None:
                self._checked(kind, X)
            raise
        if notes:
            if unchecked is not None:
                self._checked(kind, X)
            warn_of(notes)
        return output

    def fit(self, X: Matrix, y: object = None) -> Self:
        """Trains on the rows of X. y is ignored."""
        keys = self._keys({"run.seed": self._seed(), **self._training_keys()})
        self.__dict__.pop("model_", None)
        model, self.summary_ = Model.fit(keys, self._rows(X, reset=True), self.verbose)
        return self._adopt(model)

    def save(self, path: PathName) -> None:
        """Writes a model file, which the command takes."""
        check_is_fitted(self, "model_")
        self.model_.save(path)

    def export(self, path: PathName, format: str = "auto", part: str = "both") -> None:
        """As `aetrain export`."""
        check_is_fitted(self, "model_")
        self.model_.export({"apply.format": format, "apply.part": part}, path)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")
