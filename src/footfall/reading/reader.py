"""The one reader. A job names its columns, and gives a function to run over the rows."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain, filterfalse
from pathlib import PurePath
from shlex import quote
from typing import Any, NamedTuple, Self

import pyarrow as pa

from footfall.databases import is_database_url
from footfall.engines.protocol import Engine, Table
from footfall.errors import DataError, UsageError
from footfall.options.common import DAILY_PAIRS, InputOptions
from footfall.reading.account import NoRows
from footfall.reading.advice import SAMPLED_COLUMNS, SAMPLED_ROWS, Advisor, FirstRows, Hints
from footfall.reading.amounts import AmountReader
from footfall.reading.columns import Column, Field, Layout, Needs, folded, spellings
from footfall.reading.conventions import Conventions
from footfall.reading.database.snapshot import Snapshot
from footfall.reading.database.table import DatabaseTable, refuse_other_database
from footfall.reading.expansion import find_files
from footfall.reading.filters import Filter
from footfall.reading.formats import Opened
from footfall.reading.formats.base import Fault, Span
from footfall.reading.formats.typed import field_names, to_arrow, typed_blocks
from footfall.reading.nested.routes import Matches, Routes
from footfall.reading.patterns import Extractor
from footfall.reading.pieces import (
    LARGEST_TASK,
    Task,
    cut_tables,
    naming_file,
    plan_tasks,
)
from footfall.reading.plan import ReadPlan
from footfall.reading.scan import Scan, list_columns
from footfall.reading.sources import SourceFile
from footfall.reading.times import TimeReader


class Wanted(NamedTuple):
    """A column that the user named, or the names by which to guess it."""

    typed: str | None
    usual_names: Sequence[str] = ()
    hints: Hints = Hints()
    every_match: Extractor | None = None
    """With it, a row becomes one for each match in this column. See `MATCH`."""


class Reader:
    """The inputs, as they were found. It never changes, so its methods may come in any order."""

    def __init__(self, inputs: Sequence[Any], options: InputOptions, engine: Engine) -> None:
        self._options, self._engine = options, engine
        self._filters = tuple(map(Filter.parse, options.where))
        has_flag = bool(options.advice("time_format", "{}"))
        times = TimeReader(options.time_format, options.timezone, has_flag=has_flag)
        self._conventions = Conventions(
            times, AmountReader(options.decimal), options.advice("decimal", "{}")
        )
        if options.input_format == DAILY_PAIRS:
            raise UsageError(
                "Daily pair counts hold no visits or other rows, so only also-viewed and pairs "
                "--step decayed read them.",
                "Give the logs, without this --input-format.",
            )
        if not inputs:
            raise UsageError("Give at least one input: a file, a folder, a glob or a table.")
        paths: list[str] = []
        self._tables: dict[str, pa.Table] = {}
        self._engine_tables: dict[str, Table] = {}
        urls = dict.fromkeys(filter(is_database_url, inputs))
        found = [DatabaseTable.find(url, options) for url in urls]
        self.databases = {database.name: database for database in found}
        for source in filterfalse(is_database_url, inputs):
            refuse_other_database(source)
            name = f"table {len(self._tables) + len(self._engine_tables) + 1}"
            if table := engine.table(source):
                self._engine_tables[source if isinstance(source, str) else name] = table
            elif isinstance(source, str | os.PathLike):
                paths.append(os.fspath(source))
            else:
                self._tables[name] = to_arrow(source)
        if options.fill_down and (unordered := [*self._engine_tables, *self.databases]):
            raise UsageError(
                f"The rows of {unordered[0]} have no order to fill down in.",
                "Fill the column there, or give the files that they came from.",
            )
        self.files = find_files(paths, options, engine.scratch)

    def only(self, files: Sequence[SourceFile]) -> Self:
        """A reader of some of its files, and of its tables."""
        narrowed = copy(self)
        narrowed.files = list(files)
        return narrowed

    @property
    def has_tables(self) -> bool:
        return bool(self._every_table)

    @property
    def _every_table(self) -> dict[str, Any]:
        return self._tables | self._engine_tables | self.databases

    def first_format(self, typed: Sequence[str] = ()) -> str | None:
        needs = self._needs_of({name: Column.parse(name) for name in typed})
        return next((opened.format_for(needs) for _, opened in self._opened_files()), None)

    def size(self) -> int:
        """Bytes, as stored. An engine's own table counts as one full task for each core.

        A database's rows are only counted in `ReadPlan.size`.
        """
        unseen = len(self._engine_tables) * self._engine.capacity.slots * LARGEST_TASK
        # In older Arrows, `nbytes` fails on the string views that Polars gives.
        in_memory = sum(table.get_total_buffer_size() for table in self._tables.values())
        return sum(file.size for file in self.files) + in_memory + unseen

    def describe_inputs(self) -> list[dict[str, Any]]:
        files = [{"path": file.name, "bytes": file.size} for file in self.files]
        return files + [{"table": name} for name in self._every_table]

    def plan(
        self,
        wanted: Mapping[str, Wanted],
        also: Sequence[str] = (),
        whole_rows: bool = False,
        joins_files: bool = False,
        optional: Sequence[str] = (),
    ) -> ReadPlan:
        """Finds each option's column, and each of `also` under its own name.

        The first file that holds anything settles the guesses. `whole_rows` is for `Rows.whole`.
        `joins_files` lets a batch hold several files, for a job that never asks which it is.
        `optional` names columns that are empty where an input lacks them.
        """
        named = {
            key: Column.parse(want.typed) for key, want in wanted.items() if want.typed is not None
        }
        named |= {name: Column.parse(name) for name in also}
        layout, columns, advisor = self._find_columns(wanted, named)
        needs = replace(self._needs_of(named | columns), optional=tuple(optional))
        tasks = plan_tasks(self.files, self._options, needs, self._engine)
        if whole_rows:
            needs = replace(needs, row_names=self._row_names(tasks, needs))
        memory = self._engine.capacity.memory // self._engine.capacity.threads
        scan = Scan(self._options, needs, self._filters, self._conventions, joins_files, memory)
        for key, want in wanted.items():
            if want.every_match:
                scan = replace(scan, matches=Matches(columns[key], want.every_match))
        every_task = [*tasks, *cut_tables(self._tables, sum(map(len, tasks)), self._options)]
        inputs = self._engine_tables, self.files, self._engine, advisor
        snapshots = [Snapshot.take(table, scan, self._engine) for table in self.databases.values()]
        unlisted = [*{*also} - {*wanted}]
        size = self.size() + sum(snapshot.total.size for snapshot in snapshots)
        plan = ReadPlan(
            columns | named, layout, scan, every_task, *inputs, unlisted, snapshots, size
        )
        return plan.with_inner_columns() if whole_rows else plan

    def header_names(self, typed: Sequence[str]) -> list[str]:
        """The first file's names, for a job that must see them to understand its options."""
        return self._first_layout(
            self._needs_of({name: Column.parse(name) for name in typed})
        ).all_names

    def factors(self, by: str, beside: Sequence[str]) -> list[str]:
        """The one or two columns of `--by`. `beside` are other columns that the job reads."""
        factors = [factor.strip() for factor in by.replace("×", "*").split("*")]
        if len(factors) == 1:
            return factors
        # A header may hold a star itself, as `Price*` does.
        if folded(by) in map(folded, self.header_names([*beside, *filter(None, factors)])):
            return [by]
        if len(factors) > 2 or not all(factors):
            raise UsageError(
                "--by takes a column, or the product of two such as 'Quantity*UnitPrice', "
                f"not {by!r}."
            )
        return factors

    def starts_with_header(self, names: Sequence[str]) -> bool:
        """Whether the first input has these columns, for rows that may come with or without."""
        try:
            return set(names) <= set(map(folded, self.header_names(names)))
        except UsageError:
            return False

    def _find_columns(
        self, wanted: Mapping[str, Wanted], named: Mapping[str, Column]
    ) -> tuple[Layout, dict[str, Column], Advisor]:
        unnamed = {key: want for key, want in wanted.items() if key not in named}
        needs = self._needs_of(named, [spellings(want.usual_names) for want in unnamed.values()])
        layout, typed = self._first_layout(needs), [column.typed for column in named.values()]
        hints = {
            key: want.hints._replace(names=(*want.usual_names, *want.hints.names))
            for key, want in unnamed.items()
        }
        first_rows = partial(self._first_rows, needs.loosened())
        advisor = Advisor(first_rows, typed, hints, self._conventions.times)
        try:
            guessed = {key: layout.guess(key, want.usual_names) for key, want in unnamed.items()}
        except UsageError as error:
            raise advisor.on_failed_guess(self._if_stray(layout, error)) from None
        for field in needs.fields:
            try:
                layout.locate(layout.start_of(field)[0])
            except UsageError as error:
                error = self._if_filled(field, self._if_stray(layout, error))
                raise advisor.on_missing(str(field), error) from None
        Routes(layout, needs)  # It refuses unrelated lists.
        return layout, {key: named.get(key) or guessed[key] for key in wanted}, advisor

    def _if_filled(self, field: Field, error: UsageError) -> UsageError:
        if not any(field in Column.parse(typed).fields for typed in self._options.fill_down):
            return error
        other = " --fill-down is for the main input, and a catalogue takes {}."
        return UsageError(
            error.cause, error.remedy + self._options.advice("lookup_fill_down", other)
        )

    def _if_stray(self, layout: Layout, error: UsageError) -> UsageError:
        """The first file in a folder or a zip file is often its README."""
        kinds = {file.name: PurePath(file.name).suffix for file in self.files if file.below}
        if layout.source not in kinds or len(set(kinds.values())) == 1:
            return error
        leaving = f" If it is not data, give {{}} {quote(PurePath(layout.source).name)}."
        return UsageError(error.cause, error.remedy + self._options.advice("exclude", leaving))

    def _row_names(self, tasks: list[Task], needs: Needs) -> tuple[str, ...]:
        survey = partial(list_columns, self._options, needs)
        found = self._engine.run("listing columns", survey, tasks).notes(tuple) if tasks else []
        for name, table in self._every_table.items():
            found.append((Layout(name, field_names(table.schema)).row_names, ()))
        names: dict[str, str] = {}
        for kind in zip(*found, strict=True):  # The files' own, then their folders'.
            for name in chain.from_iterable(kind):
                names.setdefault(folded(name), name)
        return tuple(names.values())

    def _needs_of(self, named: Mapping[str, Column], guesses: Sequence[Any] = ()) -> Needs:
        columns = [*named.values(), *(condition.column for condition in self._filters)]
        columns += map(Column.parse, self._options.fill_down)
        fields = dict.fromkeys(field for column in columns for field in column.fields)
        return Needs(tuple(fields), tuple(guesses))

    def _opened_files(self) -> Iterator[tuple[SourceFile, Opened]]:
        for file in self.files:
            with naming_file(file):
                opened = Opened(file, self._options)
            if opened.format:
                yield file, opened

    def _first_rows(self, needs: Needs) -> FirstRows:
        """Only a run that fails asks for them, so a fault in them is not its news."""
        with suppress(Fault, DataError):
            for file, opened in self._opened_files():
                with naming_file(file):
                    if reader := opened.reader(needs):
                        names = reader.layout.names[:SAMPLED_COLUMNS]
                        return FirstRows.of_blocks(names, reader.blocks(Span(), range(len(names))))
        for table in self._tables.values():
            names, batches = (
                field_names(table.schema),
                table[:SAMPLED_ROWS].combine_chunks().to_batches(),
            )
            return FirstRows.of_blocks(
                names, typed_blocks(batches, table.schema, range(len(names)))
            )
        schemas = (table.schema for table in self._every_table.values())
        return FirstRows.of_schema(next(schemas, pa.schema([])))

    def _first_layout(self, needs: Needs) -> Layout:
        for file, opened in self._opened_files():
            with naming_file(file):
                if reader := opened.reader(needs):
                    return reader.layout
        for name, table in self._every_table.items():
            return Layout(name, field_names(table.schema))
        raise NoRows
