"""Where every row of a run went."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from footfall.console import describe_rejected, describe_rows
from footfall.engines.protocol import Parcels
from footfall.errors import DataError

REJECTED_SCHEMA = pa.schema(
    {"file": pa.string(), "position": pa.int64(), "reason": pa.string(), "text": pa.string()}
)


class NoRows(DataError):
    """For some inputs that is no fault."""

    def __init__(
        self,
        message: str = "The input holds no rows.",
        remedy: str = "Check that it is the right one, and complete.",
    ) -> None:
        super().__init__(message, remedy)


@dataclass
class Account:
    rows_read: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    """The skipped rows."""
    rejected: int = 0
    first_rejected: list[dict[str, Any]] = field(default_factory=list)
    rejected_rows: Parcels | None = None
    warnings: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    types: dict[str, set[pa.DataType]] = field(default_factory=dict)
    """Those that each column of a whole row came in, and after a space each option's column."""

    @property
    def rows_used(self) -> int:
        return self.rows_read - self.reasons.total() - self.rejected

    @property
    def skipped(self) -> dict[str, int]:
        return dict(sorted((+self.reasons).items(), key=lambda entry: (-entry[1], entry[0])))

    def joined(self, later: "Account") -> "Account":
        """Of both inputs. Only the later one may have rejected rows."""
        return replace(
            later,
            rows_read=self.rows_read + later.rows_read,
            reasons=self.reasons + later.reasons,
            warnings=later.warnings + self.warnings,
            types={
                name: kinds | self.types.get(name, {pa.string()})
                for name, kinds in later.types.items()
            },
        )

    def skip(self, reason: str, rows: int) -> None:
        """For rows that a job leaves out after reading."""
        self.reasons[reason] += rows

    def check_used(self, remedy: str) -> None:
        if not self.rows_read:
            raise NoRows
        if not self.rows_used:
            rows = describe_rows(0, self.skipped, self.rejected)
            examples = "".join(f"\n{describe_rejected(row)}" for row in self.first_rejected)
            raise DataError(
                "No row was used.", f"Of {self.rows_read:,} read: {rows}. {remedy}{examples}"
            )
