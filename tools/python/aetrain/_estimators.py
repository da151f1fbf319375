"""The estimators that give codes."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ._base import FLOAT32, FLOAT64, Estimator, Seed
from ._library import BadInputError
from ._model import Model, PathName
from ._predictor import Prediction
from ._rows import Matrix


class Encoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """What both have in common."""

    def transform(self, X: Matrix) -> NDArray[np.float32]:
        """Each row's code."""
        return self._predict(Prediction.CODES, X, FLOAT32)

    def inverse_transform(self, X: Matrix) -> NDArray[Any]:
        """The rows that codes stand for, in the data's own units, with categories one-hot."""
        pictures = getattr(self, "schema_", {}).get("image_shape")
        return self._predict(Prediction.DECODINGS, X, FLOAT32 if pictures else FLOAT64)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        tags.input_tags.sparse = True
        return tags


class Autoencoder(Encoder):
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

    def score_samples(self, X: Matrix) -> NDArray[np.float32]:
        """Each row's reconstruction error, negated: the lower, the more anomalous."""
        return -self._predict(Prediction.SCORES, X, FLOAT32)[:, 0].astype(np.float32, copy=False)

    def score(self, X: Matrix, y: object = None) -> float:
        """The mean of those, over the rows that have a known value."""
        return float(np.nanmean(self.score_samples(X)))

    def impute(self, X: Matrix) -> NDArray[Any]:
        """The rows with their gaps filled, and with categories one-hot."""
        return self._run("ae_impute", X, {})[0]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class RBM(Encoder):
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

    def score_samples(self, X: Matrix) -> NDArray[np.float32]:
        """Each row's log-likelihood: exact if one side is small, and else by annealed importance sampling."""
        return self._run("ae_likelihood", X, {})[0][:, 2].astype(np.float32)

    def score(self, X: Matrix, y: object = None) -> float:
        """The mean of those."""
        return float(self._run("ae_likelihood", X, {})[1]["log_likelihood"])

    def free_energy(self, X: Matrix) -> NDArray[np.float64]:
        return self._run("ae_likelihood", X, {"apply.partition": "none"})[0][:, 0]

    def pseudo_likelihood(self, X: Matrix) -> NDArray[np.float64]:
        """Its log for each row; NaN with Gaussian visible units."""
        return self._run("ae_likelihood", X, {"apply.partition": "none"})[0][:, 1]

    def sample(self, n_samples: int = 1) -> NDArray[Any]:
        """Rows drawn from the RBM. An integer random_state gives the same ones each time."""
        check_is_fitted(self, "model_")
        return self.model_.run(
            "ae_sample", self._keys({"run.seed": self._seed(), "apply.samples": n_samples})
        )[0]
