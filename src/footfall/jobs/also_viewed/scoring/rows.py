"""From the kernel's numbers to the rows of the result."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from footfall.arrays.buffers import Numbers, text_buffers, to_numpy
from footfall.arrays.taking import taken_values
from footfall.engines.keys import gathered
from footfall.engines.protocol import Note, Output, Parcel
from footfall.jobs.also_viewed.scoring.ranking import Ranking
from footfall.jobs.also_viewed.scoring.shards import cut_evenly
from footfall.lists.layout import SCHEMA, SOURCES, VIEWS

BATCH_BYTES = 5_000_000
# Of ids in a batch of rows. Long ones take many times the room of their numbers.
ID_BYTES = 8 * 2**20
# With room after the last label, each is copied in one move.
_LABELS = pa.array([*SOURCES, " " * 16])


class ListCounts(NamedTuple):
    items: int
    by_source: Numbers
    """Rows."""


def finish(
    ranking: Ranking, names: pa.Array, part: int, batches: Iterator[pa.RecordBatch]
) -> Output:
    for lists in _cut_by_ids(gathered(ranking.whole(part, batches), BATCH_BYTES), names):
        items, ranks, related, scores, sources = lists.columns
        by_source = np.bincount(to_numpy(sources), minlength=len(SOURCES))
        if by_source[VIEWS] < len(lists):
            scores = pc.if_else(to_numpy(sources) == VIEWS, scores, None)
        labels, own, others = (
            taken_values(texts, to_numpy(numbers))
            for texts, numbers in ((_LABELS, sources), (names, items), (names, related))
        )
        columns = [own, ranks, others, scores, labels]
        yield Parcel(pa.record_batch(columns, SCHEMA))
        # The fallback, whose id is empty, is no item's list.
        firsts = int(np.count_nonzero(to_numpy(ranks) == 1)) - (not columns[0][0].as_py())
        yield Note(ListCounts(firsts, by_source))


def _cut_by_ids(batches: Iterator[pa.RecordBatch], names: pa.Array) -> Iterator[pa.RecordBatch]:
    """Whole lists, whose ids take about `ID_BYTES` at most."""
    offsets, _ = text_buffers(names)
    longest = int(np.diff(offsets).max())
    for lists in batches:
        if 2 * longest * len(lists) <= ID_BYTES:
            yield lists
            continue
        items, ranks, related, *_ = map(to_numpy, lists.columns)
        sizes = [offsets[1:].take(numbers) - offsets.take(numbers) for numbers in (items, related)]
        starts = np.flatnonzero(ranks == 1)
        list_bytes = np.add.reduceat(np.add(*sizes, dtype=np.int64), starts)
        bounds = np.append(starts, len(lists))
        for first, stop in cut_evenly(list_bytes, 0, len(starts), ID_BYTES):
            # A copy, since a slice that waits in memory would hold all the rest.
            yield pa.concat_batches([lists[bounds[first] : bounds[stop]]])
