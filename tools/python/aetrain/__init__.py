"""Stacked autoencoders and RBMs on any OpenCL device, as scikit-learn estimators."""

from ._estimators import RBM, Autoencoder
from ._library import BadInputError, Error, Note, version
from ._masked import Detector, Imputer

__all__ = ["RBM", "Autoencoder", "BadInputError", "Detector", "Error", "Imputer", "Note"]
__version__ = version()
