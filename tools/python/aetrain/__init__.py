"""Stacked autoencoders and RBMs on any OpenCL device, as scikit-learn estimators."""

from ._estimators import RBM, Autoencoder
from ._library import BadInputError, Error, Note, version

__all__ = ["RBM", "Autoencoder", "BadInputError", "Error", "Note"]
__version__ = version()
