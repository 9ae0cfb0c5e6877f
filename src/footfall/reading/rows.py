"""A batch of rows as a job sees it. A row leaves it only by being skipped or rejected."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from footfall.arrays.buffers import Mask, Numbers, to_mask
from footfall.arrays.decimals import Decimals
from footfall.arrays.texts import Edges, is_empty, is_one_of, joined, starts_with, trimmed
from footfall.reading.account import REJECTED_SCHEMA
from footfall.reading.amount_shapes import AmountFault
from footfall.reading.amounts import AmountReader
from footfall.reading.columns import Column, Field
from footfall.reading.conventions import Conventions
from footfall.reading.fill_down import is_only_in_first_rows, starts_like_above
from footfall.reading.formats.base import Block
from footfall.reading.formats.cells import as_text, has_lost_digits, is_time
from footfall.reading.nested.spellings import id_in_list
from footfall.reading.piece_report import PieceReport
from footfall.reading.time_shapes import Problem
from footfall.reading.times import Times

_FILLED_LIST = r"(?s)^\[\s*[^\s\]].*\]$"


def filled(column: Column, fields: Sequence[pa.Array]) -> pa.Array:
    """A column's text, from that of its fields."""
    parts: list[pa.Array | str] = [column.literals[0]]
    for values, literal in zip(fields, column.literals[1:], strict=True):
        parts += [values, literal]
    parts = [part for part in parts if not isinstance(part, str) or part]
    if len(parts) == 1:
        return fields[0]
    texts = joined(parts, len(fields[0]))
    if any(column.literals) and (blank := np.logical_and.reduce([*map(is_empty, fields)])).any():
        return pc.if_else(blank, "", texts)
    return texts


class Rows:
    """Columns and masks cover the whole batch; `keep` narrows them to the rows still in use."""

    def __init__(
        self,
        block: Block,
        places: Mapping[Field, int | str],
        row_places: Sequence[int | str],
        conventions: Conventions,
        report: PieceReport,
    ) -> None:
        self._block, self._places, self._row_places = block, places, row_places
        self._times, self._amounts, self._report = conventions.times, conventions.amounts, report
        self._as_typed: dict[int | str, pa.Array] = {}
        self._fields: dict[Field, pa.Array] = {}
        self._edges: dict[Field, Edges] = {}
        self._rejections: list[tuple[Numbers, str]] = []
        self._in_use = np.ones(len(self), np.bool_)
        for mask, reason in block.skips:
            self.skip(mask, reason)
        for mask, reason in block.rejects:
            self.reject(mask, reason)

    def __len__(self) -> int:
        return len(self._block.positions)

    @property
    def source(self) -> str:
        """The name of the file or table."""
        return self._report.source

    @property
    def piece(self) -> int:
        """Its number in the plan's tasks."""
        return self._report.piece

    @property
    def positions(self) -> tuple[int, Numbers]:
        """The number of the piece, and each row's line in it. See `Reading.positions_before`."""
        return self._report.piece, self._block.positions

    def text(self, column: Column) -> pa.Array:
        """Text without outer spaces or nulls. A template is empty if all of its fields are."""
        return filled(column, [self._field(field) for field in column.fields])

    def is_recorded(self, column: Column) -> bool:
        return self._places[column.fields[0]] != ""

    def stored(self, column: Column) -> pa.Array:
        """One field as the input holds it: numbers stay numbers, and text keeps its spaces."""
        return self._at(self._places[column.fields[0]])

    def skip_empty(
        self,
        column: Column,
        reason: str,
        missing: Sequence[str] = (),
        may_be_partial: bool = False,
        may_be_list: bool = False,
    ) -> None:
        """Skip the rows that have no id in `column`, or a word that stands for none."""
        masks = [
            is_one_of(values, ["", *missing]) if missing else is_empty(values)
            for values in map(self._field, column.fields)
        ]
        empty = np.logical_and.reduce(masks)
        self._watch_guess(column, empty)
        self.skip(empty, reason)
        if len(masks) > 1 and not may_be_partial:
            self.doubt(np.logical_or.reduce(masks), f"{column.typed!r} is only partly filled in")
        for field in () if may_be_list else column.fields:
            self._doubt_lists(field)

    def names_inside(self, field: Field) -> list[str]:
        """The fields of the elements that `items[]` stands for."""
        assert self._block.nested
        return self._block.nested(int(self._places[field])).names()

    def lack(self, column: Column, missing: Sequence[str]) -> Mask:
        """The rows that `skip_empty` would skip."""
        words = ["", *missing]
        return np.logical_and.reduce(
            [is_one_of(self._field(name), words) for name in column.fields]
        )

    def times(self, column: Column, may_be_empty: bool = False) -> Times:
        """Rejects the rows whose time cannot be read."""
        return self.checked(column, self.unchecked_times(column), may_be_empty)

    def unchecked_times(self, column: Column) -> Times:
        place = self._places[column.fields[0]] if column.literals == ("", "") else None
        if isinstance(place, int) and is_time(self._block.type_of(place)):
            times = self._times.read_typed(self._block.field(place))
        else:
            texts = self.text(column)
            if self._block.day_zero:
                texts = self._times.with_serial_dates(texts, self._block.day_zero)
            times = self._times.read_text(texts)
            self._record_examples(self._report.dates, times.orders, texts)
        return times

    def checked(self, column: Column, times: Times, may_be_empty: bool = False) -> Times:
        self._watch_guess(column, times.problems == Problem.EMPTY)
        if times.problems.any():
            harmless = (Problem.NONE, Problem.EMPTY) if may_be_empty else (Problem.NONE,)
            for problem in (problem for problem in Problem if problem not in harmless):
                reason = f"column {column.typed!r} {self._times.explain(problem)}"
                self.reject(times.problems == problem, reason)
        return times

    def amounts(self, column: Column) -> tuple[Decimals, Mask, list[tuple[Mask, str]]]:
        """The values, which are empty, and which cannot be read and why. No row leaves."""
        place = self._places[column.fields[0]] if column.literals == ("", "") else None
        is_number = isinstance(place, int) and self._block.holds_numbers(place)
        reader = AmountReader(".") if is_number else self._amounts
        explanation = (AmountReader() if is_number else reader).explain()
        texts = self.text(column)
        values, faults, marks, currencies = reader.read(texts)
        self._record_examples(self._report.amounts, marks, texts)
        self._report.currencies |= currencies
        unreadable = [
            (faults == AmountFault.NOT_AN_AMOUNT, f"column {column.typed!r} {explanation}"),
            (faults == AmountFault.TOO_MANY_DIGITS, f"column {column.typed!r} has too many digits"),
        ]
        return values, faults == AmountFault.EMPTY, unreadable

    def whole(self) -> Iterator[pa.Array]:
        """The text as typed of each column of `ReadPlan.whole_rows`, one at a time."""
        for place in self._row_places:
            yield self._as_typed[place] if place in self._as_typed else as_text(self._at(place))

    def lines(self) -> pa.Array:
        """Each row as it stands in a text file. For other input, its fields between tabs."""
        if self._block.lines:
            return self._block.lines()
        fields = list(self.whole())
        lines = pc.binary_join_element_wise(*fields, "\t")
        has_tab = pc.count_substring(lines, "\t").to_numpy() >= len(fields)
        self.reject(has_tab, "has a tab in a value, which the hadoop format cannot hold")
        return lines

    def skip(self, mask: Mask, reason: str) -> None:
        if leaving := len(self._drop(mask)):
            self._report.skipped[reason] += leaving

    def set_aside(self, mask: Mask) -> Numbers:
        """Gives the rows that were still in use. They count as used, until the job says why not."""
        return self._drop(mask)

    def reject(self, mask: Mask, reason: str) -> None:
        if len(leaving := self._drop(mask)):
            self._rejections.append((leaving, reason))

    def doubt(self, mask: Mask, text: str) -> None:
        """Warn that "In N rows, `text`", and keep them."""
        if count := int(np.count_nonzero(mask & self._in_use)):
            self._report.doubts[text] += count

    def watch_gaps(self, column: Column) -> None:
        """Notes whether a column looks made for `--fill-down`."""
        verdicts = self._report.gaps
        if not self._block.first_cells or not verdicts.get(column.typed, True):
            return
        if ((is_blank := is_empty(self.text(column))) & self._in_use).any():
            goes_on = starts_like_above(self._block.first_cells())
            if (verdict := is_only_in_first_rows(is_blank, goes_on, self._in_use)) is not None:
                verdicts[column.typed] = verdict

    def keep(self, values: pa.Array | Numbers) -> pa.Array | Numbers:
        if self._in_use.all():
            return values
        if isinstance(values, np.ndarray):
            return values[self._in_use]
        return values.filter(self._in_use)

    def close(self) -> pa.RecordBatch | None:
        """The rejected rows, once the job has finished with the batch."""
        if not self._rejections:
            return None
        found = sorted((row, why) for rows, why in self._rejections for row in rows.tolist())
        rows = np.array([row for row, _ in found])
        columns = [
            pa.repeat(self._report.source, len(rows)),
            self._block.positions[rows],
            [why for _, why in found],
            self._block.texts(rows),
        ]
        rejected = pa.record_batch(columns, REJECTED_SCHEMA)
        self._report.count_rejected(rejected)
        return rejected

    def _field(self, field: Field) -> pa.Array:
        if field not in self._fields:
            place = self._places[field]
            if isinstance(place, int) and pa.types.is_floating(self._block.type_of(place)):
                rounded = has_lost_digits(self._block.field(place))
                self.doubt(rounded, f"{field!r} is a float too large to hold an id exactly")
            self._edges[field] = edges = Edges.of(texts := self._typed_text(place))
            self._fields[field] = trimmed(texts, edges)
        return self._fields[field]

    def _doubt_lists(self, field: Field) -> None:
        texts, edges = self._field(field), self._edges[field]
        may_be_list = edges.first[ord("[")] or edges.may_be_space
        if may_be_list and (is_list := starts_with(texts, "[")).any():
            is_list &= self._in_use & to_mask(pc.match_substring_regex(texts, _FILLED_LIST))
            for text in texts.filter(is_list)[:1].to_pylist():
                if spelling := id_in_list(str(field), text):
                    advice = f"For a row for each element, write {spelling!r}"
                    self.doubt(is_list, f"{field!r} is a list, and was taken as one id. {advice}")

    def _typed_text(self, place: int | str) -> pa.Array:
        if place not in self._as_typed:
            self._as_typed[place] = as_text(self._at(place))
        return self._as_typed[place]

    def _at(self, place: int | str) -> pa.Array:
        return pa.repeat(place, len(self)) if isinstance(place, str) else self._block.field(place)

    def _drop(self, mask: Mask) -> Numbers:
        leaving = np.flatnonzero(mask & self._in_use)
        self._in_use[leaving] = False
        return leaving

    def _watch_guess(self, column: Column, empty: Mask) -> None:
        if option := column.guessed_for:
            self._report.guesses_seen[option] += int(np.count_nonzero(self._in_use))
            self._report.guesses_empty[option] += int(np.count_nonzero(empty & self._in_use))

    def _record_examples(
        self, examples: dict[int, tuple[int, str]], kinds: Numbers, texts: pa.Array
    ) -> None:
        for kind in np.flatnonzero(np.bincount(kinds)).tolist() if kinds.any() else ():
            if kind and kind not in examples:
                row = int(np.argmax(kinds == kind))
                examples[kind] = int(self._block.positions[row]), texts[row].as_py()
