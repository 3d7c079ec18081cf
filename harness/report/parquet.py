"""Parquet files that are written a part at a time."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray


def write_parquet(path: Path, parts: Iterable[Mapping[str, Any]], metadata: Mapping[str, str] = {}) -> None:
    """Each part has the same columns, and there is at least one. A whole number stands for a column of it."""
    with ExitStack() as stack:
        writer = None
        for part in parts:
            size = next(len(column) for column in part.values() if not isinstance(column, int))
            table = pa.table(
                {
                    name: np.full(size, one, np.int32) if isinstance(one, int) else one
                    for name, one in part.items()
                }
            )
            if writer is None:
                repeated = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
                # Without the stored schema, readers get plain text where this writer saves time with dictionaries.
                options = {"store_schema": False, "use_dictionary": repeated, "write_statistics": False}
                writer = stack.enter_context(pq.ParquetWriter(path, table.schema, **options))
                writer.add_key_value_metadata(dict(metadata))
            writer.write_table(table)


def coded_text(index: NDArray[np.integer], values: Sequence[str] | NDArray) -> pa.Array:
    return pa.DictionaryArray.from_arrays(
        index.astype(np.int32), pa.array(np.asarray(values, str), pa.string())
    )
