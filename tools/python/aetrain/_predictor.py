"""A model that stays on its device, for quick calls on few rows."""

import weakref
from collections.abc import Mapping
from ctypes import byref, c_void_p
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._library import ELEMENT_NUMBERS, Array, Buffer, Failure, call, config, library
from ._rows import AnyRows, SparseRows


class Prediction(IntEnum):
    """As ae_prediction."""

    CODES = 0
    DECODINGS = 1
    RECONSTRUCTIONS = 2
    SCORES = 3
    PROBABILITIES = 4
    ANOMALY_SCORES = 5


class Predictor:
    """Owns an ae_predictor, and so serves one thread at a time. The model must outlive its last call."""

    def __init__(self, model: c_void_p, settings: Mapping[str, object]) -> None:
        self.pointer = c_void_p()
        # When Python exits, a daemon thread may still be in a call.
        weakref.finalize(self, library.ae_predictor_destroy, self.pointer).atexit = False  # type: ignore[misc]
        with config(settings) as keys:
            call("ae_predictor_create", keys, model, byref(self.pointer))
        self.columns = [library.ae_predictor_columns(self.pointer, kind) for kind in Prediction]
        # Making these for each call would take as long as the call.
        self.array, self.buffer, self.failure = Array(), Buffer(), Failure()
        self.references = byref(self.array), byref(self.buffer), byref(self.failure)

    def predict(
        self, kind: Prediction, rows: AnyRows, element: np.dtype[Any]
    ) -> tuple[NDArray[Any], list[str]]:
        """Returns the predictions, and the notes about the rows."""
        values, array, buffer = rows.values, self.array, self.buffer
        output = np.empty((len(rows), self.columns[kind]), element)
        buffer.values, buffer.element, buffer.count = (
            output.ctypes.data,
            ELEMENT_NUMBERS[element],
            output.size,
        )
        if isinstance(rows, SparseRows) or rows.names or rows.words:
            with rows.open() as data:
                call("ae_predict_data", self.pointer, kind, data, byref(buffer))
        else:
            array.values, array.element = values.ctypes.data, ELEMENT_NUMBERS[values.dtype]
            array.rows, array.columns = values.shape
            if library.ae_predict(self.pointer, kind, *self.references):
                raise self.failure.exception()
        notes = library.ae_predictor_notes(self.pointer)
        return output, notes.decode(errors="replace").removesuffix("\n").split("\n") if notes else []
