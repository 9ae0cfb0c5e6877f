"""Reading a finished result back: any file or folder of lists, or a table."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from footfall.arrays.buffers import Mask, Numbers, to_mask, to_numpy
from footfall.arrays.texts import is_empty, trimmed
from footfall.engines.protocol import Output, Parcel
from footfall.errors import DataError, FootfallError, UsageError, counted, excerpt
from footfall.filesystems import locate
from footfall.lists import layout
from footfall.lists.layout import FALLBACK, SOURCES, VIEWS
from footfall.manifest import RUN_KEY, find_manifest, parse_manifest
from footfall.options.common import InputOptions
from footfall.options.values import LARGEST_COUNT, limit
from footfall.reading.account import Account, NoRows
from footfall.reading.columns import Column, folded
from footfall.reading.formats.cells import as_text, is_number
from footfall.reading.plan import Reading
from footfall.reading.reader import Reader, Wanted
from footfall.reading.rows import Rows
from footfall.run import Run
from footfall.summary import LIST_COMMANDS, Summary, figures_of

# Large strings, because a whole column of ids may pass 2 GB.
SCHEMA = pa.schema(
    field.with_type(pa.large_string()) if field.name in ("item", "related") else field
    for field in layout.SCHEMA
)
_NEEDED = ("item", "rank", "related")
_NUMBER = r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"


@dataclass(frozen=True)
class _ResultInput(InputOptions):
    def advice(self, keyword: str, text: str, otherwise: str = "") -> str:
        return otherwise


_AS_ROWS = _ResultInput(max_rejected=limit(0))
_AS_LINES = replace(_AS_ROWS, input_format="hive", sep="\t", header=False)


class Figures(NamedTuple):
    """What the run that made a result found."""

    counts: dict[str, Any]
    details: dict[str, Any]
    warnings: Sequence[str] = ()
    ran_at: str | None = None

    @property
    def newest_view(self) -> str | None:
        """An instant. A result that knows only the day is given the end of it."""
        last_day = self.details.get("last_day")
        return self.details.get("newest_view") or (last_day and f"{last_day}T23:59:59Z")


@dataclass(frozen=True)
class FinishedLists:
    """A whole result, in memory."""

    rows: pa.Table
    """In `SCHEMA`, by item and rank. A score or source that the result lacks is null."""
    starts: Numbers
    """The first row of each list, and then the number of rows."""
    items: pa.Array
    """Each list's item. The fallback list, if there is one, comes first."""
    figures: Figures | None
    account: Account
    known_from_views: Mask | None = None
    """Redis keeps it in place of the sources."""

    @property
    def has_fallback(self) -> bool:
        return bool(len(self.items)) and self.items[0].as_py() == FALLBACK

    @property
    def item_count(self) -> int:
        """Items that have a list of their own."""
        return len(self.items) - self.has_fallback

    @property
    def newest_view(self) -> str | None:
        return self.figures.newest_view if self.figures else None

    def places(self) -> Numbers:
        """Each row's place in its list, from 0."""
        return np.arange(len(self.rows)) - self.starts[:-1].repeat(np.diff(self.starts))

    def from_views(self) -> Mask:
        """For each list, whether an entry has the source `views`, or none."""
        if self.known_from_views is not None:
            return self.known_from_views
        is_entry = pc.equal(self.rows["source"], SOURCES[VIEWS]).fill_null(True).to_numpy()
        found: Mask = np.logical_or.reduceat(is_entry, self.starts[:-1])
        found[: self.has_fallback] = False
        return found

    def count_from_views(self) -> int:
        return int(self.from_views().sum())

    def of_items(self, items: pa.Array) -> "FinishedLists":
        is_wanted = to_mask(pc.is_in(self.items, items))
        return in_order(self.rows.filter(is_wanted.repeat(np.diff(self.starts))))


def read_lists(source: Any, this: Run) -> FinishedLists:
    return in_order(*read_rows(source, this, SCHEMA))


def read_rows(
    source: Any, this: Run, schema: pa.Schema
) -> tuple[pa.Table, Figures | None, Account | None]:
    """No row may be unreadable, since a list would silently lose an entry."""
    is_path = isinstance(source, str | os.PathLike)
    reader = this.reader([source], _AS_ROWS)
    manifest = _manifest_of(os.fspath(source)) if reader.files else None
    reading = _read(source, reader, manifest, this, schema)
    batches = reading.finished.parcels().batches() if reading else ()
    rows = pa.Table.from_batches(batches, schema)
    if manifest and len(rows) != manifest["counts"]["rows_written"]:
        raise DataError(
            f"{source} holds {counted(len(rows), 'row')}, but its manifest says "
            f"{manifest['counts']['rows_written']:,}.",
            "A part file is missing or was changed: copy the folder again, or make it again.",
        )
    run = manifest or (_run_in_parquet(reader) if is_path else _run_of_table(source))
    figures = None
    if run and run["command"] in LIST_COMMANDS:
        figures = Figures(**{name: run[name] for name in Figures._fields if name in run})
    return rows, figures, reading.account if reading else None


def _manifest_of(path: str) -> dict[str, Any] | None:
    manifest = find_manifest(locate(path))
    if manifest and manifest.get("command") not in LIST_COMMANDS:
        raise UsageError(
            f"{path} is not a result of also-viewed or popular.", "Give what they wrote."
        )
    return manifest


def _run_in_parquet(reader: Reader) -> dict[str, Any] | None:
    import pyarrow.parquet

    if len(reader.files) != 1 or reader.first_format() != "parquet":
        return None
    with suppress(pa.ArrowInvalid), reader.files[0].location.open() as file:  # It is gzipped.
        metadata = pyarrow.parquet.read_schema(file).metadata or {}
        run = metadata.get(RUN_KEY.encode())
        return parse_manifest(run, reader.files[0].name) if run else None
    return None


def _run_of_table(table: Any) -> dict[str, Any] | None:
    with suppress(UsageError):
        return figures_of(Summary.of(table))
    return None


def _read(
    source: Any, reader: Reader, manifest: Any, this: Run, schema: pa.Schema
) -> Reading | None:
    try:
        if manifest and manifest["format"] == "hadoop":
            return _read_lines(this.reader([source], _AS_LINES), schema)
        try:
            names = set(map(folded, reader.header_names(_NEEDED)))
            wanted = [name for name in schema.names if name in _NEEDED or name in names]
            plan = reader.plan({name: Wanted(name) for name in wanted})
        except FootfallError:
            if not reader.files:
                raise
            if os.fspath(source) == "-" or locate(os.fspath(source)).is_pipe():
                source = reader.files[0].location.address  # A pipe can be read only once.
            if reader.first_format() != "csv" or not _has_lines(source, this):
                raise
            return _read_lines(this.reader([source], _AS_LINES), schema)
        return plan.read("reading", partial(_from_columns, schema, plan.columns))
    except NoRows:
        return None


def _has_lines(source: Any, this: Run) -> bool:
    """Whether a text file starts as the hadoop format does: two fields, and not a header."""
    fields = this.reader([source], replace(_AS_LINES, header=True)).header_names([])
    return len(fields) == 2 and not set(map(folded, fields)) <= set(SCHEMA.names)


def _read_lines(reader: Reader, schema: pa.Schema) -> Reading:
    return reader.plan({"item": Wanted("1")}).read("reading", partial(_from_lines, schema))


def _from_lines(schema: pa.Schema, batches: Iterator[Rows]) -> Output:
    for rows in batches:
        lines = rows.lines()
        fits = to_mask(pc.match_substring_regex(lines, r"^[^\t,]*\t[^\t,]+(,[^\t,]+)*$"))
        rows.reject(~fits, "is not an item, a tab, and ids between commas")
        halves = pc.split_pattern(rows.keep(lines), "\t").flatten()
        lists = pc.split_pattern(halves[1::2], ",")
        owners, related = to_numpy(lists.value_parent_indices()), lists.flatten()
        ranks = np.arange(1, len(related) + 1) - to_numpy(lists.offsets)[owners]
        nothing = pa.nulls(len(related))
        yield _parcel(
            schema, [halves[::2].take(owners), pa.array(ranks), related, nothing, nothing]
        )


def _from_columns(schema: pa.Schema, columns: dict[str, Column], batches: Iterator[Rows]) -> Output:
    for rows in batches:
        stored = {name: rows.stored(column) for name, column in columns.items()}
        item, related, source = (
            as_text(stored.get(name, pa.nulls(len(rows)))) for name in ("item", "related", "source")
        )
        # An id from a template can end in a space. Where a rank does too, it is only padding.
        if stored["rank"].type == pa.string() and trimmed(stored["rank"]) is not stored["rank"]:
            item, related = trimmed(item), trimmed(related)
        rank, _ = _numbers(stored["rank"])
        is_rank = (rank >= 1) & (rank <= LARGEST_COUNT) & (rank == np.floor(rank))
        rows.reject(~is_rank, "its rank is not a whole number from 1")
        rows.reject(is_empty(related), "it has no related item")
        score, unreadable = _numbers(stored.get("score", pa.nulls(len(rows), pa.float64())))
        rows.reject(unreadable, "its score is not a number such as 1.25")
        source = trimmed(source)
        if (unknown := is_empty(source)).any():
            source = pc.if_else(unknown, None, source)
        made = [item, pa.array(rank), related, pa.array(score, from_pandas=True), source]
        yield _parcel(schema, list(map(rows.keep, made)))


def _numbers(values: pa.Array) -> tuple[Numbers, Mask]:
    """Floats, with NaN where there is none, and which values cannot be read."""
    unreadable = np.zeros(len(values), np.bool_)
    if not is_number(values.type):
        texts = trimmed(as_text(values))
        fits = to_mask(pc.match_substring_regex(texts, _NUMBER))
        values, unreadable = pc.if_else(fits, texts, None), ~fits & ~is_empty(texts)
    numbers = to_numpy(values.cast(pa.float64(), safe=False))
    return numbers, unreadable | np.isinf(numbers)


def _parcel(schema: pa.Schema, columns: Sequence[pa.Array]) -> Parcel:
    return Parcel(pa.record_batch(columns, SCHEMA.names).select(schema.names).cast(schema))


def in_order(
    rows: pa.Table, figures: Figures | None = None, account: Account | None = None
) -> FinishedLists:
    is_new, steps = _neighbours(rows)
    starts = np.flatnonzero(is_new)
    items = rows["item"].take(starts).combine_chunks()
    if (steps[~is_new] <= 0).any() or to_mask(pc.greater(items[:-1], items[1:])).any():
        rows = rows.sort_by([("item", "ascending"), ("rank", "ascending")])
        is_new, steps = _neighbours(rows)
        starts = np.flatnonzero(is_new)
        items = rows["item"].take(starts).combine_chunks()
    for row in np.flatnonzero(~is_new & (steps == 0))[:1]:
        raise DataError(
            f"The item {excerpt(rows['item'][row].as_py())} has rank {rows['rank'][row]} twice.",
            "Give one result, not several together or rows that were repeated.",
        )
    account = replace(account or Account(), columns={})
    return FinishedLists(rows, np.append(starts, len(rows)), items, figures, account)


def _neighbours(rows: pa.Table) -> tuple[Mask, Numbers]:
    """Whether each row's item differs from the one before, and by how much its rank does."""
    is_new = np.ones(len(rows), np.bool_)
    is_new[1:] = pc.not_equal(rows["item"][1:], rows["item"][:-1]).to_numpy()
    return is_new, np.diff(rows["rank"].to_numpy(), prepend=0)
