"""The scikit-learn estimators. Each parameter stands for a config key."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, Self, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from ._library import ELEMENT_NUMBERS, BadInputError, warn_of
from ._model import Model, PathName
from ._predictor import Prediction
from ._rows import Rows, is_frame_of_objects, names_of, unmasked

Seed = int | np.random.RandomState | None
NUMBERS = {"dtype": (np.float64, np.float32, np.uint8), "order": "C"}
FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)

# The function and the keys that make each prediction without a predictor.
FUNCTIONS: dict[Prediction, tuple[str, dict[str, object]]] = {
    Prediction.CODES: ("ae_encode", {}),
    Prediction.DECODINGS: ("ae_decode", {}),
    Prediction.SCORES: ("ae_score", {"apply.threshold": 0}),
}


def is_plain(X: object) -> TypeGuard[NDArray[Any]]:
    """Whether the library can take it as it is."""
    return type(X) is np.ndarray and X.ndim == 2 and X.dtype in ELEMENT_NUMBERS and X.flags.c_contiguous


class Estimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """What both have in common."""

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

    def _rows(self, X: ArrayLike, reset: bool = False) -> Rows:
        """A loaded model has no feature names here, and leaves the matching of columns to the library."""
        known = reset or hasattr(self, "n_features_in_")
        if is_frame_of_objects(X):
            return Rows.of_frame(validate_data(self, X, reset=reset, skip_check_array=True) if known else X)
        X = unmasked(X)
        gaps = self.__sklearn_tags__().input_tags.allow_nan
        checks = {**NUMBERS, "ensure_all_finite": "allow-nan" if gaps else True}
        return Rows(
            validate_data(self, X, reset=reset, **checks) if known else check_array(X, **checks), names_of(X)
        )

    def _adopt(self, model: Model) -> Self:
        self.model_ = model
        self.schema_ = model.describe()
        self._n_features_out = self.schema_["code"]
        return self

    def _run(
        self, function: str, X: ArrayLike, keys: Mapping[str, object]
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        check_is_fitted(self, "model_")
        with self._rows(X).open() as data:
            return self.model_.run(function, self._keys(keys), data)

    def _suits_predictor(self, rows: NDArray[Any]) -> bool:
        """A predictor has no use for the [apply] keys, and tells no profile."""
        return len(rows) <= self.model_.quick_rows and not (
            self.settings
            and any(key.lower().startswith(("apply.", "device.profile")) for key in self.settings)
        )

    def _checked(self, kind: Prediction, X: ArrayLike) -> Rows:
        if kind is Prediction.DECODINGS:
            return Rows(check_array(unmasked(X), dtype=np.float64, order="C"))
        return self._rows(X)

    def _can_skip_checks(self, kind: Prediction, X: NDArray[Any]) -> bool:
        """scikit-learn's checks take longer than a row does. Of a plain array of the right width, they can
        fault only values that the library refuses or notes too."""
        if kind is Prediction.DECODINGS:
            return bool(X.shape[1] == self._n_features_out)
        width = getattr(self, "n_features_in_", X.shape[1])
        return bool(X.shape[1] == width) and not hasattr(self, "feature_names_in_")

    def _predict(self, kind: Prediction, X: ArrayLike, element: np.dtype[Any]) -> NDArray[Any]:
        """`element` is the type that a predictor is to give."""
        if not hasattr(self, "model_"):
            check_is_fitted(self, "model_")
        unchecked = X if is_plain(X) and self._can_skip_checks(kind, X) and self._suits_predictor(X) else None
        rows = self._checked(kind, X) if unchecked is None else Rows(unchecked)
        if unchecked is None and not self._suits_predictor(rows.values):
            function, keys = FUNCTIONS[kind]
            with rows.open() as data:
                return self.model_.run(function, self._keys(keys), data)[0]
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

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Trains on the rows of X. y is ignored."""
        keys = self._keys({"run.seed": self._seed(), **self._training_keys()})
        self.__dict__.pop("model_", None)
        model, self.summary_ = Model.fit(keys, self._rows(X, reset=True), self.verbose)
        return self._adopt(model)

    def transform(self, X: ArrayLike) -> NDArray[np.float32]:
        """Each row's code."""
        return self._predict(Prediction.CODES, X, FLOAT32)

    def inverse_transform(self, X: ArrayLike) -> NDArray[Any]:
        """The rows that codes stand for, in the data's own units, with categories one-hot."""
        pictures = getattr(self, "schema_", {}).get("image_shape")
        return self._predict(Prediction.DECODINGS, X, FLOAT32 if pictures else FLOAT64)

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

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


class Autoencoder(Estimator):
    """A stacked autoencoder. What is left as None is chosen from the data, as by `aetrain init`.

    layers: the encoder's widths, ending with the code's.
    code: linear, logistic, binary or relu; or tanh, with pretrain_epochs=0.
    pretrain_epochs: for each layer. epochs and learning_rate: of fine-tuning. batch_size: of both.
    validation: the share of the rows that is held out to choose the best epoch.
    settings: any other config keys, such as {"finetune.dropout": 0.1}.
    """

    def __init__(
        self,
        layers: Sequence[int] | int | None = None,
        *,
        code: str = "linear",
        pretrain_epochs: int | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        validation: float | None = None,
        scale: str = "auto",
        device: str = "auto",
        settings: Mapping[str, object] | None = None,
        random_state: Seed = 1,
        verbose: bool = False,
    ) -> None:
        self.layers = layers
        self.code = code
        self.pretrain_epochs = pretrain_epochs
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.validation = validation
        self.scale = scale
        self.device = device
        self.settings = settings
        self.random_state = random_state
        self.verbose = verbose

    @classmethod
    def load(cls, path: PathName) -> Self:
        """From a model file or a run folder."""
        model = Model.load(path)
        schema = model.describe()
        depth = schema["depth"]
        return cls(tuple(schema["widths"][1 : depth + 1]), code=schema["activations"][depth - 1])._adopt(
            model
        )

    def _training_keys(self) -> dict[str, object]:
        return {
            "network.layers": self.layers,
            "network.code": self.code,
            "pretrain.epochs": self.pretrain_epochs,
            "pretrain.batch_size": self.batch_size,
            "finetune.epochs": self.epochs,
            "finetune.batch_size": self.batch_size,
            "finetune.learning_rate": self.learning_rate,
            "data.validation": self.validation,
            "data.scale": self.scale,
        }

    def score_samples(self, X: ArrayLike) -> NDArray[np.float32]:
        """Each row's reconstruction error, negated: the lower, the more anomalous."""
        return -self._predict(Prediction.SCORES, X, FLOAT32)[:, 0].astype(np.float32, copy=False)

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The mean of those, over the rows that have a known value."""
        return float(np.nanmean(self.score_samples(X)))

    def impute(self, X: ArrayLike) -> NDArray[Any]:
        """The rows with their gaps filled, and with categories one-hot."""
        return self._run("ae_impute", X, {})[0]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class RBM(Estimator):
    """A restricted Boltzmann machine with binary hidden units.

    Its visible units are binary if the scaled rows lie within [0, 1], and else Gaussian.

    method: cd, pcd or pt.
    settings: any other config keys, such as {"pretrain.decay": "linear"}.
    """

    def __init__(
        self,
        n_components: int = 64,
        *,
        method: str = "cd",
        gibbs_steps: int = 1,
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        scale: str = "auto",
        device: str = "auto",
        settings: Mapping[str, object] | None = None,
        random_state: Seed = 1,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.gibbs_steps = gibbs_steps
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.scale = scale
        self.device = device
        self.settings = settings
        self.random_state = random_state
        self.verbose = verbose

    @classmethod
    def load(cls, path: PathName) -> Self:
        """From a model file or a run folder that has one layer, and was not fine-tuned."""
        model = Model.load(path)
        schema = model.describe()
        plain = (
            schema["depth"] == schema["rbms"] == 1
            and schema["activations"][0] == "logistic"
            and "classes" not in schema
        )
        if not (plain and np.array_equal(model.tensor("rbms.0.weight"), model.tensor("layers.0.weight"))):
            raise BadInputError(
                f"{path} is not one RBM with a logistic code and no fine-tuning; use Autoencoder.load"
            )
        return cls(schema["code"])._adopt(model)

    def _training_keys(self) -> dict[str, object]:
        return {
            "network.layers": self.n_components,
            "network.code": "logistic",
            "pretrain.method": self.method,
            "pretrain.gibbs_steps": self.gibbs_steps,
            "pretrain.epochs": self.epochs,
            "pretrain.batch_size": self.batch_size,
            "pretrain.learning_rate": self.learning_rate,
            "finetune.epochs": 0,
            "data.validation": 0,
            "data.scale": self.scale,
        }

    def _adopt(self, model: Model) -> Self:
        self.components_ = model.tensor("layers.0.weight")
        self.intercept_hidden_ = model.tensor("layers.0.bias")[0]
        self.intercept_visible_ = model.tensor("layers.1.bias")[0]
        return super()._adopt(model)

    def score_samples(self, X: ArrayLike) -> NDArray[np.float32]:
        """Each row's log-likelihood: exact if one side is small, and else by annealed importance sampling."""
        return self._run("ae_likelihood", X, {})[0][:, 2].astype(np.float32)

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The mean of those."""
        return float(self._run("ae_likelihood", X, {})[1]["log_likelihood"])

    def free_energy(self, X: ArrayLike) -> NDArray[np.float64]:
        return self._run("ae_likelihood", X, {"apply.partition": "none"})[0][:, 0]

    def pseudo_likelihood(self, X: ArrayLike) -> NDArray[np.float64]:
        """Its log for each row; NaN with Gaussian visible units."""
        return self._run("ae_likelihood", X, {"apply.partition": "none"})[0][:, 1]

    def sample(self, n_samples: int = 1) -> NDArray[Any]:
        """Rows drawn from the RBM. An integer random_state gives the same ones each time."""
        check_is_fitted(self, "model_")
        return self.model_.run(
            "ae_sample", self._keys({"run.seed": self._seed(), "apply.samples": n_samples})
        )[0]
