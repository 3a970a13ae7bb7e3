"""A run as a pandas or polars frame."""

from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from exarch.batch.outputs.answers import Answers
from exarch.batch.outputs.columns import OWN, Columns, text_of_cell
from exarch.errors import ConfigError

if TYPE_CHECKING:
    import pandas
    import polars


def to_pandas(answers: Answers) -> pandas.DataFrame:
    library = _library("pandas")

    def series(cells: list[Any], is_cost: bool) -> Any:
        # Beside a gap, pandas would turn whole numbers into floats, and round the large ones.
        if set(map(type, cells)) == {int, type(None)}:
            fits = all(cell is None or abs(cell) < 2**63 for cell in cells)
            return library.Series(cells, dtype="Int64" if fits else object)
        return library.Series(cells, dtype=float if is_cost else None)

    frame: pandas.DataFrame = library.DataFrame({name: series(*column) for name, column in _whole(answers).items()})
    return frame if answers.source.index is None else frame.set_axis(answers.source.index)


def to_polars(answers: Answers) -> polars.DataFrame:
    library = _library("polars")

    def series(cells: list[Any], is_cost: bool) -> Any:
        kinds = set(map(type, cells)) - {type(None)}
        if is_cost or kinds == {int, float}:
            return library.Series(values=cells, dtype=library.Float64, strict=False)
        if len(kinds) == 1:
            with suppress(TypeError, OverflowError, library.exceptions.PolarsError):
                return library.Series(values=cells)
        return library.Series(values=list(map(text_of_cell, cells)), dtype=library.String)

    frame: polars.DataFrame = library.DataFrame({name: series(*column) for name, column in _whole(answers).items()})
    return frame


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise ConfigError(f"to_{name} needs the `{name}` extra: pip install {name}.") from None


def _whole(answers: Answers) -> dict[str, tuple[list[Any], bool]]:
    """Each column's cells, and whether it is the cost, which is a float even if none is known."""
    columns = Columns(answers, for_export=False)
    chunks = list(columns.chunks())
    return {
        name: ([cell for chunk in chunks for cell in chunk.values(key)], key == (OWN, "cost"))
        for key, name in columns.names().items()
    }
