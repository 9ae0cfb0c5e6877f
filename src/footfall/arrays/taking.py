"""Choosing rows of a batch, as Arrow's `take` does, but faster for text."""

from typing import Any

import numpy as np
import pyarrow as pa

from footfall.arrays.buffers import PADDING, Numbers, allocate, frozen, text_buffers, to_texts
from footfall.arrays.compiler import compiled, pointer, prefetch
from footfall.arrays.texts import append_bytes

_MOST_BYTES = 2**31 - 1
_AHEAD = 16


def taken(batch: pa.RecordBatch, rows: Numbers) -> pa.RecordBatch:
    """The rows at these places, which the caller vouches for."""
    rows = rows.astype(np.int64, copy=False)
    columns = [taken_values(column, rows) for column in batch.columns]
    return pa.RecordBatch.from_arrays(columns, schema=batch.schema)


def taken_values(column: pa.Array, rows: Numbers) -> pa.Array:
    rows = frozen(rows.astype(np.int64, copy=False))
    if column.type == pa.string() and not column.null_count:
        (offsets, data), new_offsets = text_buffers(column), allocate(len(rows) + 1, np.int32)
        starts = allocate(len(rows), np.int32)
        if (size := _measure(offsets, rows, starts, new_offsets)) <= _MOST_BYTES:
            new_data = allocate(size + PADDING, np.uint8)
            _copy(data, starts, new_offsets, new_data)
            return to_texts(new_offsets, new_data[:size])
    return column.take(rows)


@compiled
def _measure(offsets: Any, rows: Any, starts: Any, new_offsets: Any) -> int:
    bounds, chosen, new_bounds = pointer(offsets), pointer(rows), pointer(new_offsets)
    begins = pointer(starts)
    size = new_bounds[0] = 0
    for place in range(len(rows)):
        row = chosen[place]
        begins[place] = bounds[row]
        size += bounds[row + 1] - bounds[row]
        new_bounds[place + 1] = size
    return size


@compiled
def _copy(data: Any, starts: Any, new_offsets: Any, new_data: Any) -> None:
    text, begins = pointer(data), pointer(starts)
    new_bounds, target = pointer(new_offsets), pointer(new_data)
    for place in range(len(starts)):
        prefetch(text, begins[min(place + _AHEAD, len(starts) - 1)])
        start, at = begins[place], new_bounds[place]
        append_bytes(text, len(data), start, start + new_bounds[place + 1] - at, target, at)
