"""A trained model."""

import json
import os
import tempfile
import weakref
from collections.abc import Callable, Mapping
from ctypes import byref, c_void_p
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ._library import Array, Watch, call, config, handle, library, spell
from ._predictor import Prediction, Predictor
from ._rows import AnyRows

FIT_PROPOSE = 1
Settings = Mapping[str, object]
PathName = str | os.PathLike[str]


def read_json(result: c_void_p) -> dict[str, Any]:
    return dict(json.loads(library.ae_result_json(result)))


class Model:
    """Owns an ae_model, and the predictors that it has needed. Its pickle is the model's file."""

    def __init__(self) -> None:
        self.pointer = c_void_p()
        weakref.finalize(self, library.ae_model_destroy, self.pointer)
        # The settings of the last prediction, and the predictors for them that no thread is using.
        self.idle: tuple[object, list[Predictor]] = (None, [])

    @classmethod
    def load(cls, path: PathName) -> Self:
        model = cls()
        call("ae_model_load", os.fsencode(path), byref(model.pointer))
        return model

    @classmethod
    def fit(cls, settings: Settings, rows: AnyRows, verbose: bool) -> tuple[Self, dict[str, Any]]:
        model, watch = cls(), Watch(verbose)
        with config(settings) as keys, rows.open() as data, handle("result") as result:
            watch.call(
                "ae_fit", keys, data, None, FIT_PROPOSE, watch.listener, byref(model.pointer), byref(result)
            )
            return model, read_json(result)

    def save(self, path: PathName) -> None:
        call("ae_model_save", self.pointer, os.fsencode(path))

    def export(self, settings: Settings, path: PathName) -> None:
        with config(settings) as keys, handle("result") as result:
            call("ae_export", keys, self.pointer, os.fsencode(path), byref(result))

    def describe(self) -> dict[str, Any]:
        with handle("result") as result:
            call("ae_model_describe", self.pointer, byref(result))
            return read_json(result)

    def tensor(self, name: str) -> NDArray[Any]:
        array = Array()
        call("ae_model_tensor", self.pointer, name.encode(), byref(array))
        return array.copy()

    def run(self, function: str, settings: Settings, *data: c_void_p) -> tuple[NDArray[Any], dict[str, Any]]:
        watch = Watch()
        with config(settings) as keys, handle("result") as result:
            watch.call(function, keys, self.pointer, *data, None, watch.listener, byref(result))
            return library.ae_result_array(result).contents.copy(), read_json(result)

    @cached_property
    def quick_rows(self) -> int:
        """The most rows for a predictor, whose calls Ctrl-C cannot stop. More gain little from one."""
        weights = sum(inputs * outputs for inputs, outputs in pairwise(self.describe()["widths"]))
        return int(min(max(2**32 // weights, 1), 4096))

    def predict(
        self, kind: Prediction, settings: Settings, rows: AnyRows, element: np.dtype[Any]
    ) -> tuple[NDArray[Any], list[str]]:
        """Threads that call at once get a predictor each. There is no lock, which a fork could leave held."""
        spelt = [(key, value if isinstance(value, str) else spell(value)) for key, value in settings.items()]
        last, idle = self.idle
        if spelt != last:
            _, idle = self.idle = spelt, []
        try:
            predictor = idle.pop()
        except IndexError:
            predictor = Predictor(self.pointer, settings)
        try:
            return predictor.predict(kind, rows, element)
        finally:
            idle.append(predictor)

    def __reduce__(self) -> tuple[Callable[[bytes], "Model"], tuple[bytes]]:
        with tempfile.TemporaryDirectory() as folder:
            self.save(Path(folder, "model"))
            return from_bytes, (Path(folder, "model").read_bytes(),)


def from_bytes(content: bytes) -> Model:
    """Pickles name this function, so it keeps its name and its module."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model").write_bytes(content)
        return Model.load(Path(folder, "model"))
