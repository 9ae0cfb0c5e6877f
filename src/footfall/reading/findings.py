"""What reading found, added up from the pieces' reports, and whether the run can go on."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from shlex import quote
from typing import Any

import pyarrow as pa

from footfall.console import describe_rejected
from footfall.errors import DataError, counted, excerpt
from footfall.options.common import InputOptions
from footfall.options.values import limit
from footfall.reading.account import Account
from footfall.reading.conventions import Conventions
from footfall.reading.piece_report import EXAMPLES, PieceReport
from footfall.reading.sources import SourceFile

DEFAULT_LIMIT = limit("1%")


class Findings:
    def __init__(self, reports: Sequence[PieceReport]) -> None:
        self._reports = reports
        self.positions_before: dict[int, int] = {}
        """For each piece, the lines or rows of its file that lie before it."""
        covered: Counter[str] = Counter()
        self._unread: dict[str, int] = {}
        for report in reports:
            if report.lines_before is not None:
                covered[report.source] = report.lines_before
                self._unread.setdefault(report.source, report.lines_before)
            self.positions_before[report.piece] = covered[report.source]
            covered[report.source] += report.positions
        self.rows_read = sum(report.rows for report in reports)
        self.rejected = sum(report.rejected for report in reports)

    def account(self) -> Account:
        skipped, examples = (
            _added(report.skipped for report in self._reports),
            self._examples(self._reports),
        )
        return Account(self.rows_read, skipped, self.rejected, examples, warnings=self._warnings())

    def check_faults(self) -> None:
        for report in self._reports:
            if report.fault:
                position, cause = report.fault
                line = self.positions_before[report.piece] + position
                raise DataError(f"Line {line} of {report.source} {cause}.")

    def check_rejected(self, options: InputOptions, files: Sequence[SourceFile]) -> None:
        """A range is judged with the lines before it, or one bad line could stop a short one."""
        allowed = options.max_rejected or DEFAULT_LIMIT
        cut = {file.name for file in files if file.may_start_in_row}
        excused = Counter(
            report.source
            for report in self._reports
            if report.source in cut
            and any(row["position"] == 1 for row in self._examples([report]))
        )
        most = allowed.out_of(self.rows_read + sum(self._unread.values()))
        if self.rejected - excused.total() > most:
            whole = f"{self.rejected:,} of {counted(self.rows_read, 'row')} cannot be read"
            bound = options.advice("max_rejected", f", which is more than {{}} allows ({allowed})")
            self._refuse(f"{whole}{bound}.", self._reports, options)
        if options.max_rejected is None:
            rows, rejected = Counter[str](), Counter[str]()
            for report in self._reports:
                rows[report.source] += report.rows
                rejected[report.source] += report.rejected
            for source in rows:
                lines = rows[source] + self._unread.get(source, 0)
                if 2 * (rejected[source] - excused[source]) > lines:
                    reports = [report for report in self._reports if report.source == source]
                    part = f"{rejected[source]:,} of {counted(rows[source], 'row')} in {source}"
                    cause = f"{part} cannot be read, which is more than half of the file."
                    self._refuse(cause, reports, options)

    def mostly_empty_guesses(self) -> list[str]:
        seen = _added(report.guesses_seen for report in self._reports)
        empty = _added(report.guesses_empty for report in self._reports)
        return [option for option in seen if 2 * empty[option] > seen[option]]

    def types(self) -> dict[str | int, set[pa.DataType]]:
        found = defaultdict(set)
        for name, kind in {pair for report in self._reports for pair in report.types}:
            found[name].add(kind)
        return found

    def gap_warnings(self, options: InputOptions) -> list[str]:
        gaps = {verdict for report in self._reports for verdict in report.gaps.items()}
        return [
            f"{typed!r} is filled in only in the first of the rows that start alike, and "
            "counts as empty in the others. If it holds for them too, "
            + options.advice("fill_down", f"pass {{}} {quote(typed)}.")
            for typed, fits in sorted(gaps)
            if fits and (typed, False) not in gaps
        ]

    def short_parts(self, files: Sequence[SourceFile]) -> list[str]:
        """A warning, since someone may have deleted the rows on purpose."""
        rows = _added(Counter({report.source: report.rows}) for report in self._reports)
        short = [file for file in files if rows.get(file.name, math.inf) < file.listed_rows]
        return [
            f"{file.name} has {counted(rows[file.name], 'row')}, but its manifest says "
            f"{file.listed_rows:,}. If it was cut short, copy or make the result again."
            for file in short[:EXAMPLES]
        ]

    def absent_fields(self) -> list[str]:
        """Named fields that no row of JSON Lines had."""
        absent = [report.fields_absent or set() for report in self._reports if report.rows]
        return sorted(set.intersection(*absent)) if absent else []

    def settle(self, assumed: Conventions) -> Conventions:
        dates: dict[int, str] = {}
        amounts: dict[int, str] = {}
        for report in self._reports:
            for found, examples in ((dates, report.dates), (amounts, report.amounts)):
                for kind, (position, text) in examples.items():
                    found.setdefault(kind, f"{text!r} ({self._place(report, position)})")
        return assumed.settled(dates, amounts)

    def _place(self, report: PieceReport, position: int) -> str:
        return f"{report.source}:{self.positions_before[report.piece] + position}"

    def _examples(self, reports: Iterable[PieceReport]) -> list[dict[str, Any]]:
        return [
            row | {"position": self.positions_before[report.piece] + row["position"]}
            for report in reports
            for row in report.first_rejected
        ][:EXAMPLES]

    def _refuse(self, cause: str, reports: Iterable[PieceReport], options: InputOptions) -> None:
        examples = self._examples(reports)
        is_first_line = (
            examples[0]["position"] == 1 and (examples[1:] or [{}])[0].get("position") != 2
        )
        raising = options.advice("max_rejected", ", or raise {} to set such rows aside")
        header = options.advice("header", " If the first line is a header, pass {}.")
        raise DataError(
            cause,
            f"Mend the input{options.advice('sep', ' or the options')}{raising}."
            f"{header * is_first_line} The first:\n" + "\n".join(map(describe_rejected, examples)),
        )

    def _warnings(self) -> list[str]:
        doubts = _added(report.doubts for report in self._reports)
        warnings = [f"In {counted(doubts[text], 'row')}, {text}." for text in sorted(doubts)]
        currencies = sorted(
            {currency for report in self._reports for currency in report.currencies}
        )
        if len(currencies) > 1:
            warnings.append(f"Amounts in {', '.join(currencies)} were compared as plain numbers.")
        records = [
            (report.longest_record, report) for report in self._reports if report.longest_record
        ]
        if records:
            (lines, position), report = max(records, key=lambda record: record[0][0])
            warnings.append(
                f"The record at {self._place(report, position)} runs over {lines:,} lines inside "
                "quotes. If those are stray quotes, they have swallowed the rows between them."
            )
        titled = {
            report.source: report.above_header for report in self._reports if report.above_header
        }
        for source, lines_above in list(titled.items())[:1]:
            others = f" and {counted(len(titled) - 1, 'other file')}" * (len(titled) > 1)
            warnings.append(
                f"What stands above the header was left out of {source}{others}: "
                f"{counted(len(lines_above), 'line')}, from {excerpt(lines_above[0], 60)}."
            )
        return warnings


def _added(counters: Iterable[Counter[str]]) -> Counter[str]:
    total: Counter[str] = Counter()
    for counter in counters:
        total.update(counter)
    return total
