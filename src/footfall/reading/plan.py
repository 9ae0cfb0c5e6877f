"""A settled way to read the input: its columns and its tasks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from footfall.engines.protocol import Engine, Finished, Table
from footfall.errors import UsageError, suggestion
from footfall.reading.account import Account
from footfall.reading.advice import Advisor
from footfall.reading.columns import Column, Layout, Needs, folded
from footfall.reading.database.snapshot import Snapshot
from footfall.reading.filters import FILTERED
from footfall.reading.findings import Findings
from footfall.reading.nested.routes import Routes
from footfall.reading.nested.whole import ElementNames, list_element_names, united, with_elements
from footfall.reading.piece_report import PieceReport
from footfall.reading.scan import REJECTED, Abandoned, RowWork, Scan, place_rejected
from footfall.reading.sources import SourceFile, check_unchanged
from footfall.reading.whole_rows import WholeRows

_FEW_ROWS = 1000


class Reading(NamedTuple):
    finished: Finished
    """What the job's function made."""
    account: Account
    plan: "ReadPlan"
    """With the conventions that the whole input settled."""
    positions_before: dict[int, int]
    """For each piece, the lines or rows of its file that lie before it."""


@dataclass(frozen=True)
class ReadPlan:
    columns: dict[str, Column]
    layout: Layout
    """Of the first input that holds anything."""
    scan: Scan
    tasks: Sequence[Any]
    engine_tables: Mapping[str, Table]
    files: Sequence[SourceFile]
    engine: Engine
    advisor: Advisor
    unlisted: Sequence[str] = ()
    """Columns that no option stands for."""
    snapshots: Sequence[Snapshot] = ()
    size: int = 0
    """Bytes of all inputs, as stored."""

    @property
    def whole_rows(self) -> WholeRows:
        """All inputs' columns, for `Rows.whole`."""
        return WholeRows.of(list(self.scan.needs.row_names), self.layout.row_bytes)

    def with_inner_columns(self) -> "ReadPlan":
        """For whole rows. It takes a pass over the input to list the fields of elements."""
        needs, elements = self.scan.needs, ElementNames()
        routes = Routes(self.layout, needs)
        if lists := tuple(map(routes.name_of, routes.chain)):
            survey = replace(self.scan, needs=Needs(lists), filters=(), joins_files=False)
            work = partial(list_element_names, lists)
            listed = replace(self, scan=survey).run("listing fields", work)
            elements = united(listed.notes(tuple))
            listed.discard()
        fields = (field for column in self.columns.values() for field in column.fields)
        named = [str(field) for field in fields if field in routes.named()]
        names = with_elements(needs.row_names, routes, elements, named)
        inner = frozenset(names) - set(needs.row_names)
        needs = replace(needs, row_names=names, inner_row_names=inner, element_names=elements)
        return replace(self, scan=replace(self.scan, needs=needs))

    def row_name_of(self, column: Column) -> str | None:
        """Which column of a whole row this is. None for a template."""
        if column.literals != ("", ""):
            return None
        field, layout = column.fields[0], self.layout
        is_inner = layout.start_of(field)[1]
        wanted = folded(str(field) if is_inner else layout.row_names[layout.index_of(field)])
        return next((name for name in self.scan.needs.row_names if folded(name) == wanted), None)

    def read(self, step: str, work: RowWork, ids: Column | None = None) -> Reading:
        """Run `work` over all rows, and fail if too many of them cannot be read.

        `ids` names what each row describes, for a job that wants each such thing once.
        """
        try:
            finished = self.run(step, work)
            findings = Findings(finished.notes(PieceReport))
        except Exception:
            check_unchanged(self.files)  # That may be the real cause.
            raise
        check_unchanged(self.files)
        if finished.notes(Abandoned):
            finished.discard()
            raise Abandoned
        findings.check_faults()
        if (settled := findings.settle(self.scan.conventions)) != self.scan.conventions:
            finished.discard()
            again = replace(self, scan=replace(self.scan, conventions=settled))
            return again.read(step, work, ids)
        # In a quiet hour, a log may gain nothing but robots' requests, or other events.
        may_be_idle = findings.rows_read < _FEW_ROWS and any(file.only for file in self.files)
        if not may_be_idle:
            self._check_columns(findings)
        findings.check_rejected(self.scan.options, self.files)
        account = findings.account()
        # A gap does no harm where the rows that start alike are one thing.
        if not (ids and self._is_first(ids)):
            account.warnings += findings.gap_warnings(self.scan.options)
        account.warnings += findings.short_parts(self.files)
        if not (may_be_idle or account.rows_used):
            filters = self.scan.filters if account.reasons[FILTERED] else ()
            warnings = "".join(f"\nWarning: {text}" for text in account.warnings)
            account.check_used(self.advisor.on_no_row_used(filters) + warnings)
        place = partial(place_rejected, findings.positions_before)
        placed = self.engine.map("placing rejected rows", place, finished.parcels(REJECTED))
        account.rejected_rows = placed.parcels()
        account.columns = {
            key: column.typed for key, column in self.columns.items() if key not in self.unlisted
        }
        types = findings.types()
        account.types = {name: types[name] for name in self.scan.needs.row_names} | {
            f" {key}": types[column.fields[0]]
            for key, column in self.columns.items()
            if column.literals == ("", "")
        }
        return Reading(finished, account, self, findings.positions_before)

    def run(self, step: str, work: RowWork) -> Finished:
        """Run `work` over the rows, or as many as it takes, with no account kept."""
        tables: list[Any] = [
            (
                table.select(self.scan.columns_of(name, table.schema)),
                partial(self.scan.batches, work, name, table.schema),
            )
            for name, table in self.engine_tables.items()
        ]
        tables += [snapshot.for_step(self.scan, work, self.engine) for snapshot in self.snapshots]
        return self.engine.run(step, partial(self.scan.task, work), self.tasks, tables)

    def _is_first(self, column: Column) -> bool:
        fields = [folded(str(field)) for field in column.fields]
        return fields in (["1"], list(map(folded, self.layout.names[:1])))

    def _check_columns(self, findings: Findings) -> None:
        if absent := findings.absent_fields():
            present = [name for name in self.layout.names if name not in absent]
            error = UsageError(
                f"No row has the field {absent[0]!r}.",
                f"{suggestion(absent[0], present)} "
                + replace(self.layout, names=present).describe().replace("Its", "The", 1),
            )
            raise self.advisor.on_missing(absent[0], error)
        for option in findings.mostly_empty_guesses():
            error = UsageError(
                f"In {self.layout.source}, {self.columns[option].typed!r} looked like the "
                f"{option} column, but it is mostly empty.",
                f"Name the column with --{option}. " + self.layout.describe(),
            )
            raise self.advisor.on_failed_guess(error)
