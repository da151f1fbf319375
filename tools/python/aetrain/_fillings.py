"""The library's filled features on their way back into the caller's array or data frame."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._rows import holds_numbers, is_frame, names_of, spell, unmasked

if TYPE_CHECKING:
    from pandas import Series

Column = Mapping[str, Any]  # as a model's schema has it


def columns_of(schema: Mapping[str, Any]) -> Sequence[Column]:
    plain: list[Column] = [{"name": None, "role": "number"}] * (schema["features"] // schema.get("window", 1))
    return list(schema.get("columns", plain))


def is_learnt(column: Column) -> bool:
    return column["role"] in ("number", "category")


def key_of(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def positions_of(columns: Sequence[Column], X: ArrayLike) -> list[int | None]:
    """Where X has each learnt column. The library has matched them already, so none is missing."""
    names = names_of(X)
    if names and columns[0]["name"] is not None:
        exact = {key_of(name): i for i, name in enumerate(names)}
        folded = {name.casefold(): i for name, i in exact.items()}
        keys = [key_of(column["name"]) for column in columns]
        found = [exact.get(key, folded.get(key.casefold())) for key in keys]
    elif np.shape(X)[1] == len(columns):
        found = list(range(len(columns)))
    else:
        found = (np.cumsum([is_learnt(column) for column in columns]) - 1).tolist()
    return [place if is_learnt(column) else None for column, place in zip(columns, found, strict=True)]


@dataclass
class Fillings:
    """What the library has made of one learnt column."""

    column: Column
    position: int  # in the caller's table
    gaps: NDArray[np.bool_]  # the cells that it has filled
    features: NDArray[np.float64]  # of all cells
    texts: list[str] | None  # the fillings as the column spells them, if its numbers came as text

    def likeliest(self) -> NDArray[np.intp]:
        """Each gap's category. The pooled values, which share the last feature, are never the answer."""
        real = len(self.column["categories"]) - ("pooled" in self.column)
        return np.asarray(self.features[self.gaps, : max(real, 1)].argmax(axis=1))


def split_fillings(
    columns: Sequence[Column], X: ArrayLike, details: NDArray[Any], texts: Sequence[Iterator[str] | None]
) -> Iterator[Fillings]:
    """Leaves out the columns in which nothing was filled."""
    first, filled = 0, details[:, -len(columns) :].T == 1
    for column, position, gaps, own in zip(columns, positions_of(columns, X), filled, texts, strict=True):
        if position is not None:
            width = len(column["categories"]) if column["role"] == "category" else 1
            if gaps.any():
                spelt = None if own is None else list(islice(own, int(gaps.sum())))
                yield Fillings(column, position, gaps, details[:, first : first + width], spelt)
            first += width


def number_of(category: str) -> float | None:
    try:
        return float({"true": "1", "false": "0"}.get(category.lower(), category))
    except ValueError:
        return None


def like(sample: object, number: float) -> object:
    """The number in the type of another cell, if that can hold it."""
    if isinstance(sample, bool | np.bool_) and number in (0, 1):
        return bool(number)
    if isinstance(sample, int | np.integer) and number.is_integer():
        return int(number)
    return Decimal(repr(number)) if isinstance(sample, Decimal) else number


def category_cells(fillings: Fillings, cells: "Series[Any]") -> list[object]:
    """Each of the model's categories as the column has it, or else as it would."""
    known = ~fillings.gaps
    values = cells[known].tolist()
    listed = {key_of(spell(cell)): cell for cell in getattr(cells.dtype, "categories", ())}
    numeric = bool(values) and holds_numbers(cells[known])
    found = []
    for text, marks in zip(fillings.column["categories"], fillings.features[known].T, strict=True):
        number = number_of(text) if numeric else None
        absent = listed.get(text, text) if number is None else like(values[0], number)
        found.append(values[marks.argmax()] if marks.any() else absent)
    return found


def new_cells(fillings: Fillings, cells: "Series[Any]") -> list[object]:
    if fillings.column["role"] == "category":
        choices = category_cells(fillings, cells)
        return [choices[index] for index in fillings.likeliest()]
    known = cells[~fillings.gaps].tolist() or list(getattr(cells.dtype, "categories", ()))
    if known:
        is_text = any(isinstance(cell, str) for cell in known)
    else:
        is_text = cells.dtype != object or "unit" in fillings.column
    if is_text and fillings.texts is not None:
        return list(fillings.texts)
    sample = known[0] if known else {"b": False, "i": 0, "u": 0}.get(cells.dtype.kind)
    return [like(sample, number) for number in fillings.features[fillings.gaps, 0].tolist()]


def narrowed(objects: "Series[Any]", *types: Any) -> "Series[Any]":  # noqa: ANN401
    """In the first of the types that changes no value."""
    for dtype in types:
        with suppress(TypeError, ValueError, OverflowError):
            typed = objects.astype(dtype)
            if typed.dropna().tolist() == objects.dropna().tolist():
                return typed
    return objects


def fill_series(fillings: Fillings, cells: "Series[Any]") -> "Series[Any]":
    """It keeps its type, unless that cannot hold the fillings."""
    if cells.dtype.kind == "f" and fillings.column["role"] == "number":
        numbers = np.where(fillings.gaps, fillings.features[:, 0], cells.to_numpy(float, na_value=np.nan))
        return type(cells)(numbers, cells.index).astype(cells.dtype)
    new = new_cells(fillings, cells)
    dtype: Any = cells.dtype
    if hasattr(dtype, "categories"):
        dtype = cells.cat.add_categories(
            [cell for cell in dict.fromkeys(new) if cell not in dtype.categories]
        ).dtype
    values = cells.astype(object).to_numpy(copy=True)
    values[fillings.gaps] = np.fromiter(new, object, len(new))
    return narrowed(type(cells)(values, cells.index, object), dtype, float)


def fill_array(fillings: Fillings, array: NDArray[np.float64]) -> None:
    if fillings.column["role"] == "number":
        numbers = fillings.features[fillings.gaps, 0]
    else:
        numbers = np.array([number_of(text) for text in fillings.column["categories"]], float)
        numbers = numbers[fillings.likeliest()]
    array[fillings.gaps, fillings.position] = numbers


def as_given(
    X: ArrayLike,
    columns: Sequence[Column],
    details: NDArray[Any],
    texts: Sequence[list[str] | None],
    copies: int = 1,
) -> list[Any]:
    """Copies of X in which only the gaps are written, from the array and the texts of `ae_impute` with
    `apply.details`. An array becomes float64."""
    remaining = [None if own is None else iter(own) for own in texts]
    tables = []
    for part in np.split(details, copies):
        table: Any = X.copy() if is_frame(X) else np.array(np.asarray(unmasked(X)), float)
        for fillings in split_fillings(columns, table, part, remaining):
            if is_frame(table):
                table.isetitem(fillings.position, fill_series(fillings, table.iloc[:, fillings.position]))
            else:
                fill_array(fillings, table)
        tables.append(table)
    return tables
