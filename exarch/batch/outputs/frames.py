"""A run as a pandas frame."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from exarch.errors import ConfigError

if TYPE_CHECKING:
    import pandas

    from exarch.batch.outputs.run import Result

_OWN = ("text", "stop_reason", "input_tokens", "output_tokens", "cost", "error")


def to_frame(results: Iterable[Result], expected: Sequence[str], index: Any) -> pandas.DataFrame:
    """`expected` names the schema's fields, for when no row has a value."""
    try:
        import pandas
    except ImportError:
        raise ConfigError("to_pandas needs the `pandas` extra: pip install pandas.") from None

    own, values = [], []
    for result in results:
        usage = result.usage
        spent = (None, None, None) if usage.unreported or not result.model else (usage.input, usage.output, usage.cost)
        own.append((result.text, result.stop_reason and result.stop_reason.value, *spent, result.problem))
        values.append(_fields(result.value))
    columns = {name: [row[at] for row in own] for at, name in enumerate(_OWN)}
    names = dict.fromkeys(name for value in values for name in value) or expected
    spread = {f"value.{name}" if name in _OWN else name: [value.get(name) for value in values] for name in names}

    def series(cells: list[Any]) -> Any:
        # Beside a gap, pandas would turn whole numbers into floats, and round the large ones.
        if None in (kinds := {None if cell is None else type(cell) for cell in cells}) and kinds - {None} == {int}:
            fits = all(cell is None or abs(cell) < 2**63 for cell in cells)
            return pandas.Series(cells, dtype="Int64" if fits else object)
        return pandas.Series(cells)

    frame = pandas.DataFrame({name: series(cells) for name, cells in (spread | columns).items()}).astype(
        {"cost": float}
    )
    return frame if index is None else frame.set_axis(index)


def _fields(value: Any) -> Mapping[str, Any]:
    if value is None or isinstance(value, Mapping):
        return value or {}
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return dict(value) if hasattr(value, "model_dump") else {"value": value}
