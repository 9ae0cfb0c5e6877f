"""From rows to entries: the whole row, then working columns for its group and amount."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from footfall.arrays.decimals import DIGITS, Decimals
from footfall.arrays.texts import is_one_of, joined
from footfall.jobs.top.times import as_amounts, tally
from footfall.reading.columns import Column
from footfall.reading.rows import Rows
from footfall.reading.scan import Abandoned
from footfall.reading.times import TimeReader
from footfall.reading.whole_rows import WholeRows
from footfall.writing.text import holds_any

# No column of the input has such a name, since outer spaces are dropped from those.
GROUP, PARTITION, SIZE, HIGH, LOW = " group", " partition", " size", " high", " low"
TIME = " time"

# Joined by the lowest bytes, several columns sort as they would one after the other.
_BETWEEN, _ESCAPED_NUL = "\0\1", "\0\2"


@dataclass(frozen=True)
class EntryReader:
    whole: WholeRows
    groups: Sequence[Column]
    factors: Sequence[Column]
    group_name: str | None
    """The column of the row that usually is its group."""
    partition: Column | None
    is_reversed: bool
    """Amounts are then negated, so that later steps always keep the largest."""
    missing: Sequence[str]
    times: TimeReader
    by_times: bool | None = None
    """While that is open, amounts are read, and a batch that is mostly times ends the reading."""

    def entries(self, rows: Rows) -> pa.RecordBatch:
        for column in self.groups:
            rows.watch_gaps(column)
            rows.skip_empty(column, "no group")
        amounts = self._amounts(rows)
        amounts = amounts.negated() if self.is_reversed else amounts
        columns = dict(zip(self.whole.carried_names, self.whole.carried(rows), strict=True))
        columns |= {SIZE: amounts.size, HIGH: amounts.high}
        if len(self.factors) > 1:
            columns[LOW] = amounts.low
        if self.by_times:
            columns[TIME] = rows.text(self.factors[0])
        if self.partition:
            columns[PARTITION] = rows.text(self.partition)
        return rows.keep(pa.record_batch(columns | {GROUP: self._group(rows)}))

    def slimmed(self, entries: pa.RecordBatch) -> pa.RecordBatch:
        """For entries that must wait: without `GROUP` where it only repeats a column."""
        repeats = self.group_name and entries[GROUP].equals(entries[self.group_name])
        return entries.drop_columns(GROUP) if repeats else entries

    def restored(self, entries: pa.RecordBatch) -> pa.RecordBatch:
        if GROUP in entries.schema.names:
            return entries
        return entries.append_column(GROUP, entries[self.group_name])

    def amount_texts(self, entries: pa.RecordBatch) -> pa.Array:
        if self.by_times:
            return entries[TIME]
        amounts = stored_amounts(entries)
        return (amounts.negated() if self.is_reversed else amounts).texts()

    def group_texts(self, entries: pa.RecordBatch) -> pa.Array:
        """Several columns are joined by tabs, as a Hadoop key would be."""
        if len(self.groups) == 1:
            return entries[GROUP]
        tabbed = pc.replace_substring(entries[GROUP], _BETWEEN, "\t")
        return pc.replace_substring(tabbed, _ESCAPED_NUL, "\0")

    def _amounts(self, rows: Rows) -> Decimals:
        if self.by_times:
            rows.skip(is_one_of(rows.text(self.factors[0]), ["", *self.missing]), "no time")
            return as_amounts(rows.times(self.factors[0]).instants)
        read = [rows.amounts(column) for column in self.factors]
        for column, (_, is_empty, _) in zip(self.factors, read, strict=True):
            rows.skip(is_empty, "no amount")
            if self.missing:
                rows.skip(is_one_of(rows.text(column), self.missing), "no amount")
        if self.by_times is None and len(read) == 1:
            is_amount = ~np.logical_or.reduce([mask for mask, _ in read[0][2]])
            found = tally(rows, self.factors[0], is_amount, self.times)
            if found.times > found.amounts:
                raise Abandoned
        for column, (values, _, unreadable) in zip(self.factors, read, strict=True):
            too_long = f"column {column.typed!r} has more than {DIGITS} significant digits"
            for mask, reason in (*unreadable, (values.low != 0, too_long)):
                rows.reject(mask, reason)
        return reduce(Decimals.times, (values for values, _, _ in read))

    def _group(self, rows: Rows) -> pa.Array:
        texts = list(map(rows.text, self.groups))
        if len(texts) == 1:
            return texts[0]
        parts = [part for text in texts for part in (_BETWEEN, _escaped(text))]
        return joined(parts[1:], len(rows))


def in_turn(columns: Sequence[pa.Array]) -> pa.Array:
    """One text for each row, which sorts as the columns do one after the other."""
    return pc.binary_join_element_wise(*map(_escaped, columns), _BETWEEN)


def _escaped(texts: pa.Array) -> pa.Array:
    return pc.replace_substring(texts, "\0", _ESCAPED_NUL) if holds_any(texts, "\0") else texts


def stored_amounts(entries: pa.RecordBatch) -> Decimals:
    has_low = LOW in entries.schema.names
    low = entries[LOW].to_numpy() if has_low else np.zeros(len(entries), np.int64)
    return Decimals(entries[SIZE].to_numpy(), entries[HIGH].to_numpy(), low)
