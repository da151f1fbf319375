"""Arrays, sparse matrices and pandas frames on their way to the library."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import Array as CArray
from ctypes import byref, c_char_p, c_size_t, c_void_p
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._library import ELEMENT_NUMBERS, Array, BadInputError, Csr, call, handle

if TYPE_CHECKING:
    from pandas import DataFrame, Series

# What pandas calls a column of Python objects that are all numbers.
NUMBER_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean"}


class SparseMatrix(Protocol):
    """Any of SciPy's sparse matrices and arrays."""

    def tocsr(self) -> Any: ...  # noqa: ANN401


Matrix = ArrayLike | SparseMatrix


def texts(items: Sequence[str]) -> "CArray[c_char_p]":
    """A NUL would end a C string, so it becomes Unicode's symbol for one."""
    return (c_char_p * len(items))(*(item.replace("\0", "\u2400").encode() for item in items))


def names_of(table: object) -> list[str] | None:
    names = list(getattr(table, "columns", ()))
    return (
        [name.strip(" ") for name in names]
        if names and all(isinstance(name, str) for name in names)
        else None
    )


def spell(value: object) -> str:
    """A column of whole numbers turns into floats as soon as it has a gap."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def is_frame(X: object) -> "TypeGuard[DataFrame]":
    return hasattr(X, "iloc") and hasattr(X, "columns")


def is_frame_of_objects(X: object) -> "TypeGuard[DataFrame]":
    """Whether it is a data frame with a column whose type is no number."""
    return is_frame(X) and any(dtype.kind not in "biuf" for dtype in X.dtypes)


def unmasked(X: Matrix) -> Any:  # noqa: ANN401
    """Masked cells become NaN."""
    if not isinstance(X, np.ma.MaskedArray):
        return X
    return np.where(X.mask, np.float32("nan"), X.data) if X.mask.any() else X.data


def holds_numbers(column: "Series[Any]") -> bool:
    from pandas.api.types import infer_dtype  # a frame's owner has pandas, and others need not

    return column.dtype.kind in "biuf" or infer_dtype(column, skipna=True) in NUMBER_OBJECTS


def number_cells(column: "Series[Any]") -> tuple[NDArray[np.intp], list[object]]:
    """As `factorize`, which itself takes texts that differ only after a NUL for the same."""
    numbers: dict[object, int] = {}
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    codes = [-1 if gap else numbers.setdefault(cell, len(numbers)) for cell, gap in cells]
    return np.array(codes, np.intp), list(numbers)


@dataclass
class Rows:
    values: NDArray[Any]
    names: list[str] | None = None
    words: dict[int, list[str]] = field(default_factory=dict)  # which the values of some columns index

    @classmethod
    def of_frame(cls, frame: "DataFrame") -> Self:
        """The library decides what each column is, as it does for a file."""
        rows = cls(np.empty(frame.shape), names_of(frame))
        for i, (_, column) in enumerate(frame.items()):
            if holds_numbers(column):
                rows.values[:, i] = column.to_numpy(float, na_value=np.nan)
                continue
            codes, values = number_cells(column)
            rows.words[i] = [spell(value) for value in values]
            rows.values[:, i] = np.where(codes < 0, np.nan, codes)
        return rows

    def __len__(self) -> int:
        return len(self.values)

    @contextmanager
    def open(self) -> Iterator[c_void_p]:
        array = Array(self.values.ctypes.data, ELEMENT_NUMBERS[self.values.dtype], *self.values.shape)
        with handle("data") as data:
            call("ae_data_from_array", byref(array), self.names and texts(self.names), byref(data))
            for column, words in self.words.items():
                call("ae_data_set_words", data, c_size_t(column), texts(words), c_size_t(len(words)))
            yield data


class SparseRows:
    """A CSR matrix in the library's types. Indices of int32 and values of float32 are not copied."""

    def __init__(self, matrix: SparseMatrix) -> None:
        csr = matrix.tocsr()
        self.shape: tuple[int, int] = csr.shape
        self.starts = np.ascontiguousarray(csr.indptr, np.uint64)
        indices = csr.indices if csr.indices.dtype == np.int32 else csr.indices.clip(-1, 2**31 - 1)
        self.indices = np.ascontiguousarray(indices, np.int32)
        with np.errstate(over="ignore"):  # the library refuses what became infinite
            self.values = np.ascontiguousarray(csr.data, np.float32)
        if len(self.starts) != len(self) + 1 or self.starts[-1] > min(len(self.indices), len(self.values)):
            raise BadInputError("the sparse matrix's indptr does not fit its shape, indices and data")

    def __len__(self) -> int:
        return self.shape[0]

    @contextmanager
    def open(self) -> Iterator[c_void_p]:
        matrix = Csr(self.starts.ctypes.data, self.indices.ctypes.data, self.values.ctypes.data, *self.shape)
        with handle("data") as data:
            call("ae_data_from_csr", byref(matrix), None, byref(data))
            yield data


AnyRows = Rows | SparseRows


def rows_of(checked: Any, names: list[str] | None = None) -> AnyRows:  # noqa: ANN401
    """Takes what scikit-learn's checks give."""
    return Rows(checked, names) if isinstance(checked, np.ndarray) else SparseRows(checked)
