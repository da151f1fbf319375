"""The library's filled features on their way back into the caller's array or data frame."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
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


def split_features(
    columns: Sequence[Column], X: ArrayLike, features: NDArray[Any]
) -> Iterator[tuple[Column, int, NDArray[Any]]]:
    first = 0
    for column, position in zip(columns, positions_of(columns, X), strict=True):
        if position is not None:
            width = len(column["categories"]) if column["role"] == "category" else 1
            yield column, position, features[:, first : first + width]
            first += width


def likeliest(column: Column, features: NDArray[Any]) -> NDArray[np.str_]:
    """The pooled values, which share the last feature, are never the answer."""
    real = column["categories"][:-1] if "pooled" in column else column["categories"]
    return np.asarray(np.array(real)[features[:, : len(real)].argmax(axis=1)])


def was_filled(column: Column, cells: Sequence[object], features: NDArray[Any]) -> NDArray[np.bool_]:
    """A cell that is no category was a gap, unless it is a new value, which has no feature set."""
    values = {*column["categories"], *column.get("pooled", ())}
    return np.array([key_of(spell(cell)) not in values for cell in cells]) & features.any(axis=1)


def fill_numbers(column: Column, numbers: NDArray[Any], features: NDArray[Any]) -> NDArray[np.float64]:
    if column["role"] == "number":
        return features[:, 0].astype(float)
    filled = numbers.copy()
    gaps = was_filled(column, numbers.tolist(), features)
    filled[gaps] = likeliest(column, features[gaps]).astype(float)
    return filled


def number_in(cell: object) -> float:
    """The number with which a cell such as "52 kg" starts, or NaN."""
    found = re.match(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", spell(cell))
    return float(found[0]) if found else np.nan


def fill_texts(column: Column, cells: "Series[Any]", features: NDArray[Any]) -> NDArray[np.object_]:
    filled: NDArray[np.object_] = cells.to_numpy(object, copy=True)
    if column["role"] == "number":
        gaps = np.array([number_in(cell) for cell in filled]) != features[:, 0]
        filled[gaps] = [f"{value:.12g} {column.get('unit', '')}".strip() for value in features[gaps, 0]]
        return filled
    gaps = was_filled(column, filled.tolist(), features)
    known = getattr(cells.dtype, "categories", cells.dropna().unique())
    originals = {key_of(spell(cell)): cell for cell in known}
    filled[gaps] = [originals.get(text, text) for text in likeliest(column, features[gaps]).tolist()]
    return filled


def fill_series(column: Column, cells: "Series[Any]", features: NDArray[Any]) -> "Series[Any]":
    """It keeps its type, unless that cannot hold the fillings."""
    if (
        cells.dtype.kind in "biu"
        and not cells.hasnans
        and np.array_equal(cells.to_numpy(float), features[:, 0])
    ):
        return cells  # whose large integers a float would round
    if holds_numbers(cells) and (column["role"] == "number" or cells.notna().any()):
        values: NDArray[Any] = fill_numbers(column, cells.to_numpy(float, na_value=np.nan), features)
        fits = cells.dtype.kind not in "biu" or bool((values % 1 == 0).all())
    else:
        values, fits = fill_texts(column, cells, features), not holds_numbers(cells)
    filled = type(cells)(values, cells.index)
    if hasattr(cells.dtype, "categories"):
        return filled.astype(
            cells.cat.add_categories(sorted(set(values) - set(cells.dtype.categories))).dtype
        )
    return filled.astype(cells.dtype) if fits else filled


def as_given(X: ArrayLike, columns: Sequence[Column], features: NDArray[Any]) -> Any:  # noqa: ANN401
    """A copy of X with its gaps filled. An array becomes float64."""
    if is_frame(X):
        frame = X.copy()
        for column, position, own in split_features(columns, X, features):
            frame.isetitem(position, fill_series(column, X.iloc[:, position], own))
        return frame
    array = np.array(np.asarray(unmasked(X)), float)
    for column, position, own in split_features(columns, array, features):
        array[:, position] = fill_numbers(column, array[:, position], own)
    return array
