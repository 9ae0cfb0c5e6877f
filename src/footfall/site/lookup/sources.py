"""Lists that are kept open, to be asked for a few at a time. Threads may share them."""

import weakref
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from footfall.arrays.buffers import Numbers
from footfall.errors import RunError
from footfall.lists.layout import FALLBACK
from footfall.run import Run
from footfall.site.lookup.merging import NumberedLists
from footfall.site.published import needed_records, open_published
from footfall.site.published.reader import Published
from footfall.site.published.record import Record
from footfall.site.results import SCHEMA, in_order, read_rows

T = TypeVar("T")

_ITEM = pa.dictionary(pa.int32(), pa.large_string())
_COLUMNS = pa.schema({"item": _ITEM, "rank": pa.int32(), "related": pa.large_string()})


class HeldLists:
    """A result in memory, with 4 bytes for each entry and each id once."""

    def __init__(self, result: Any, this: Run) -> None:
        rows, figures, _ = read_rows(result, this, _COLUMNS)
        if not (found := _items_and_starts(rows)):
            lists = in_order(rows.cast(pa.schema(map(SCHEMA.field, rows.column_names))))
            rows, found = lists.rows, (lists.items, lists.starts)
        (items, starts), related = found, rows["related"]
        del rows
        pa.default_memory_pool().release_unused()
        first, *chunks = pa.chunked_array([items, *related.chunks]).dictionary_encode().chunks or [
            items.dictionary_encode()
        ]
        del related
        order = pc.sort_indices(first.dictionary).to_numpy()  # The chunks share one dictionary.
        numbers, spans = np.empty(len(order), np.int32), np.zeros((len(order), 2), int)
        numbers[order] = np.arange(len(order))
        spans[numbers[first.indices.to_numpy()]] = np.column_stack([starts[:-1], starts[1:]])
        entries = np.concatenate(
            [numbers[:0], *(numbers[chunk.indices.to_numpy()] for chunk in chunks)]
        )
        del chunks
        pa.default_memory_pool().release_unused()
        self.lists = NumberedLists(first.dictionary.take(order).to_pylist(), spans, entries)
        self.record = Record()
        if figures:
            self.record = Record(
                None, figures.details.get("as_of"), figures.newest_view, figures.ran_at
            )

    def lists_of(self, _items: Sequence[str]) -> NumberedLists:
        return self.lists

    def sample_ids(self, count: int) -> list[str]:
        """Of those that answers hold."""
        return _spread(self.lists.related_ids(), count)

    def close(self) -> None:
        """It holds nothing open."""


def _items_and_starts(rows: pa.Table) -> tuple[pa.Array, Numbers] | None:
    """As in `Lists`. None unless each list's rows are together and in order."""
    if not len(rows):  # Older Arrows cannot join no chunks of a dictionary.
        return None
    items, ranks = rows["item"].combine_chunks(), rows["rank"].to_numpy()
    numbers = items.indices.to_numpy()
    is_new = np.ones(len(rows), np.bool_)
    is_new[1:] = numbers[1:] != numbers[:-1]
    starts = np.flatnonzero(is_new)
    if len(starts) > len(items.dictionary) or not (is_new[1:] | (ranks[1:] > ranks[:-1])).all():
        return None
    return items.dictionary.take(numbers[starts]), np.append(starts, len(rows))


class LiveLists:
    """Those in a database, with a connection for each thread that is asking."""

    def __init__(self, url: str, name: str) -> None:
        self.url, self.name = url, name
        self._idle: deque[tuple[ExitStack, Published]] = deque()
        # Left to the collector, a connection's parts would close in any order.
        weakref.finalize(self, _close, self._idle)
        self.refresh()

    def refresh(self) -> None:
        self.record = self._ask(lambda site: needed_records(site, self.url, self.name))["live"]

    def lists_of(self, items: Sequence[str]) -> NumberedLists:
        """Of those that have one, and the fallback list, in one round trip."""
        return NumberedLists.of(self._ask(lambda site: site.ids_of(list({FALLBACK, *items}))))

    def sample_ids(self, count: int) -> list[str]:
        items = self._ask(lambda site: site.some_items(count))
        return _spread(self.lists_of(items).related_ids(), count)

    def close(self) -> None:
        """The next question connects again."""
        _close(self._idle)

    def _ask(self, question: Callable[[Published], T]) -> T:
        try:
            return self._ask_on(*self._idle.pop(), question)
        except IndexError:
            pass
        except RunError:  # The server may have been restarted since these were used.
            self.close()
        cleanup = ExitStack()
        site = cleanup.enter_context(open_published(self.url, self.name))
        return self._ask_on(cleanup, site, question)

    def _ask_on(self, cleanup: ExitStack, site: Published, question: Callable[[Published], T]) -> T:
        with cleanup:  # It closes a connection that fails, and words the error.
            answer = question(site)
            self._idle.append((cleanup.pop_all(), site))
        return answer


def _spread(ids: list[str], count: int) -> list[str]:
    return ids[:: 1 + len(ids) // count]


def _close(idle: deque[tuple[ExitStack, Published]]) -> None:
    with suppress(IndexError):
        while True:
            with suppress(RunError):
                idle.pop()[0].close()
