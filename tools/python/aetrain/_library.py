"""The declarations of aetrain.h, and a call to one of its functions."""

import ctypes
import sys
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from ctypes import POINTER, Structure, byref, c_char, c_char_p, c_double, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Error(RuntimeError):
    """A failure in the library, with its message."""


class BadInputError(Error, ValueError):
    """A setting, the data or a model is at fault."""


class Note(UserWarning):
    """Something that the library thinks you should know."""


BAD_INPUT = 1
MESSAGE, EPOCH = 0, 2
ELEMENTS: list[np.dtype[Any]] = [np.dtype(np.uint8), np.dtype(np.float32), np.dtype(np.float64)]
ELEMENT_NUMBERS = {element: number for number, element in enumerate(ELEMENTS)}


class Failure(Structure):
    _fields_ = (("status", c_int), ("message", c_char * 8192))

    def exception(self) -> Error:
        return (BadInputError if self.status == BAD_INPUT else Error)(self.message.decode(errors="replace"))


class Array(Structure):
    _fields_ = (("values", c_void_p), ("element", c_int), ("rows", c_size_t), ("columns", c_size_t))

    def copy(self) -> NDArray[Any]:
        element = ELEMENTS[self.element]
        values = (c_char * (self.rows * self.columns * element.itemsize)).from_address(self.values)
        return np.frombuffer(memoryview(values), element).reshape(self.rows, self.columns).copy()


class Csr(Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("starts", "indices", "values")),
        *((name, c_size_t) for name in ("rows", "columns")),
    )


class Buffer(Structure):
    _fields_ = (("values", c_void_p), ("element", c_int), ("count", c_size_t))


class Event(Structure):
    _fields_ = (
        ("kind", c_int),
        ("text", c_char_p),
        ("stage", c_char_p),
        *((name, c_int) for name in ("layer", "epoch", "epochs")),
        *((name, c_size_t) for name in ("rows_done", "rows")),
        *((name, c_double) for name in ("train_error", "validation_error", "test_error")),
    )


Notify = ctypes.CFUNCTYPE(c_int, POINTER(Event), c_void_p)


class Listener(Structure):
    _fields_ = (("notify", Notify), ("user", c_void_p))


def find_library() -> Path:
    """It is in the package, or for an editable install in the checkout's build folder."""
    package = Path(__file__).parent
    for place in package / "libaetrain.so", package / "../../../build/python/libaetrain.so":
        if place.exists():
            return place
    raise ImportError(f"{package} lacks libaetrain.so. If that is a checkout, run `make` in it")


try:
    library = ctypes.CDLL(str(find_library()))
except OSError as problem:
    raise ImportError(f"aetrain needs a system library: {problem}. Its manual lists them") from problem
library.ae_version.restype = library.ae_result_json.restype = library.ae_predictor_notes.restype = c_char_p
library.ae_predictor_columns.restype = c_size_t
library.ae_result_array.restype = POINTER(Array)


def version() -> str:
    return str(library.ae_version().decode())


def call(name: str, *arguments: object) -> None:
    """Calls a function that ends with an ae_error, and raises its failure."""
    failure = Failure()
    if getattr(library, name)(*arguments, byref(failure)):
        raise failure.exception()


@contextmanager
def handle(kind: str) -> Iterator[c_void_p]:
    """A place for a handle, which is destroyed afterwards."""
    pointer = c_void_p()
    try:
        yield pointer
    finally:
        getattr(library, f"ae_{kind}_destroy")(pointer)


def spell(value: object) -> bytes:
    if isinstance(value, list | tuple | np.ndarray):
        return b", ".join(map(spell, value))
    return str(value).encode()


@contextmanager
def config(settings: Mapping[str, object]) -> Iterator[c_void_p]:
    with handle("config") as made:
        call("ae_config_create", byref(made))
        for key, value in settings.items():
            if value is not None:
                call("ae_config_set", made, key.encode(), spell(value))
        yield made


def warn_of(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note.removeprefix("note: "), Note, stacklevel=3)


class Watch:
    """Runs a long call on another thread, so that this one can take Ctrl-C and cancel it."""

    def __init__(self, verbose: bool = False) -> None:
        self.verbose = verbose
        self.notes: list[str] = []
        self.stop = threading.Event()
        self.listener = byref(Listener(Notify(lambda event, _: self.notify(event.contents))))

    def notify(self, event: Event) -> bool:
        text = (event.text or b"").decode(errors="replace")
        if event.kind == EPOCH:
            stage = event.stage.decode() + ("" if event.layer < 0 else f" {event.layer}")
            text = f"{stage}  epoch {event.epoch}/{event.epochs}  train {event.train_error:.4g}"
        if text.startswith("note: "):
            self.notes.append(text)
        elif text and (self.verbose or event.kind not in (MESSAGE, EPOCH)):
            print(text, file=sys.stderr)
        return self.stop.is_set()

    def call(self, name: str, *arguments: object) -> None:
        with ThreadPoolExecutor(1) as pool:
            work = pool.submit(call, name, *arguments)
            # The call uses the caller's handles, so no interruption may leave before it has ended.
            interruption = None
            while not work.done():
                try:
                    wait([work], timeout=0.1)
                except BaseException as raised:
                    self.stop.set()
                    interruption = raised
        if interruption:
            raise interruption
        work.result()
        warn_of(self.notes)
