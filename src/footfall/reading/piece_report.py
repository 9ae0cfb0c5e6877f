"""What reading one piece of the input found. It travels back to the job as a note."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from footfall.reading.formats.base import Block

EXAMPLES = 5


@dataclass
class PieceReport:
    """Positions here count from the start of the piece, which does not know what lies before it."""

    piece: int
    source: str
    lines_before: int | None = None
    """In the first piece of a range of a file."""
    positions: int = 0
    """The lines or rows that the piece covers."""
    rows: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    rejected: int = 0
    first_rejected: list[dict[str, Any]] = field(default_factory=list)
    fault: tuple[int, str] | None = None
    """The position and cause of a failure that ends the run."""
    above_header: list[str] = field(default_factory=list)
    longest_record: tuple[int, int] | None = None
    """The lines and position of the longest record that seems to have swallowed others."""
    dates: dict[int, tuple[int, str]] = field(default_factory=dict)
    amounts: dict[int, tuple[int, str]] = field(default_factory=dict)
    """The position and text of the first date of each `Order`, and amount of each `Mark`."""
    currencies: set[str] = field(default_factory=set)
    types: set[tuple[str | int, pa.DataType]] = field(default_factory=set)
    """Each field and column of a whole row, with the types that it came in."""
    guesses_seen: Counter[str] = field(default_factory=Counter)
    guesses_empty: Counter[str] = field(default_factory=Counter)
    fields_absent: set[str] | None = None
    """Named fields that no row of a JSON Lines piece had."""
    gaps: dict[str, bool] = field(default_factory=dict)
    """For the column of a filter, rule or group, whether its gaps look made for `--fill-down`."""
    doubts: Counter[str] = field(default_factory=Counter)
    """Rows that were used but deserve a warning, by its text."""

    def count_rejected(self, rows: pa.RecordBatch) -> None:
        self.rejected += len(rows)
        for row in rows[: EXAMPLES - len(self.first_rejected)].to_pylist():
            self.first_rejected.append(row | {"text": row["text"][:1000]})

    def take_in(self, block: Block) -> None:
        self.positions = block.last_position
        self.rows += len(block.positions)
        self.fields_absent = block.fields_absent
        self.doubts.update(block.doubts)
        if block.longest_record and block.longest_record[0] > (self.longest_record or (0,))[0]:
            self.longest_record = block.longest_record
