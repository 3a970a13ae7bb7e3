"""Parquet."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from exarch._util.collector import collector_paused
from exarch._util.text import one_line
from exarch.batch.inputs.cells import Layouts
from exarch.batch.inputs.objects import record_of
from exarch.batch.inputs.row import Record
from exarch.errors import ConfigError, InputError

NO_PYARROW = "Parquet needs the `parquet` extra: pip install pyarrow."
_ROWS_AT_ONCE = 1024


def read_parquet(path: Path, name: str) -> Iterator[Record]:
    try:
        with collector_paused():
            import pyarrow.parquet
    except ImportError:
        raise ConfigError(NO_PYARROW) from None
    try:
        with pyarrow.parquet.ParquetFile(path, coerce_int96_timestamp_unit="us") as file:
            if len(set(names := file.schema_arrow.names)) < len(names):
                raise InputError(f"{name} has two columns with one name. Rename one.")
            layouts = Layouts()
            batches = map(_with_floats_as_shown, file.iter_batches(_ROWS_AT_ONCE, use_threads=False))
            rows = (row for batch in batches for row in batch.to_pylist())
            for number, row in enumerate(rows, 1):
                yield record_of(row, f"{name}, row {number}", layouts, number)
    except InputError:
        raise
    except (pyarrow.ArrowException, ValueError, OverflowError) as error:
        raise InputError(f"{name} cannot be read as Parquet ({one_line(str(error), 100)}). Save it again.") from None


def _with_floats_as_shown(batch: Any) -> Any:
    """Widened directly, a 32-bit 0.1 would reach the model as 0.10000000149011612."""
    for at, field in enumerate(batch.schema):
        if field.type == "float32":
            batch = batch.set_column(at, field.name, batch.column(at).cast("string").cast("float64"))
    return batch
