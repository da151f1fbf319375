"""Arrays and pandas frames on their way to the library."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import Array as CArray
from ctypes import byref, c_char_p, c_size_t, c_void_p
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from ._library import ELEMENT_NUMBERS, Array, BadInputError, call, handle

if TYPE_CHECKING:
    from pandas import DataFrame


def texts(items: Sequence[str]) -> "CArray[c_char_p]":
    return (c_char_p * len(items))(*map(str.encode, items))


def names_of(table: object) -> list[str] | None:
    names = list(getattr(table, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def spell(value: object) -> str:
    """A column of whole numbers turns into floats as soon as it has a gap."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def text_columns(frame: "DataFrame", known: Sequence[dict[str, Any]]) -> list[int]:
    """The positions of the columns that the model has as categories, or else whose type is no number."""
    names = names_of(frame)
    if names and known and known[0]["name"] is not None:
        roles = {column["name"].lower(): column["role"] for column in known}
        wanted = [roles.get(name.lower()) for name in names]
    else:
        inputs = [
            column
            for column in known
            if len(known) == frame.shape[1] or column["role"] in ("number", "category")
        ]
        wanted = [column["role"] for column in inputs]
    wanted += [None] * frame.shape[1]
    return [
        i
        for i, kind in enumerate(frame.dtypes)
        if wanted[i] == "category" or (wanted[i] != "number" and kind.kind not in "biuf")
    ]


@dataclass
class Rows:
    values: NDArray[Any]
    names: list[str] | None = None
    words: dict[int, list[str]] = field(default_factory=dict)  # which the values of some columns index

    @classmethod
    def of_frame(cls, frame: "DataFrame", text: Sequence[int]) -> Self:
        rows = cls(np.empty(frame.shape), names_of(frame))
        for i, (name, column) in enumerate(frame.items()):
            if i in text:
                codes, values = column.factorize()
                rows.words[i] = [spell(value) for value in values]
                present = np.array([*map(bool, rows.words[i]), False])
                rows.values[:, i] = np.where(present[codes], codes, np.nan)
                continue
            try:
                rows.values[:, i] = column.to_numpy(float, na_value=np.nan)
            except (TypeError, ValueError) as problem:
                raise BadInputError(f"the model's column {name!r} is a number: {problem}") from None
        return rows

    @contextmanager
    def open(self) -> Iterator[c_void_p]:
        array = Array(self.values.ctypes.data, ELEMENT_NUMBERS[self.values.dtype], *self.values.shape)
        with handle("data") as data:
            call("ae_data_from_array", byref(array), self.names and texts(self.names), byref(data))
            for column, words in self.words.items():
                call("ae_data_set_words", data, c_size_t(column), texts(words), c_size_t(len(words)))
            yield data
