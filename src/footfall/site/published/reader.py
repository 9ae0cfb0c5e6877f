"""What every database offers to those who read its lists."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeVar

import pyarrow as pa

from footfall.arrays.buffers import Mask
from footfall.errors import FootfallError, RunError
from footfall.site.published.record import Record
from footfall.site.results import SCHEMA, FinishedLists, in_order

FORMAT_VERSION = 1
MARK = f"Footfall lists, format {FORMAT_VERSION}"
"""Tells what Footfall made from what it must not touch."""
_LISTS_PER_REQUEST = 1000
_MOST_TRIES = 10

Role = Literal["live", "previous"]
T = TypeVar("T")


class Listed(NamedTuple):
    items: pa.Array
    """Those that have a list, in order, and with the fallback's."""
    from_views: Mask | None
    """For each of them, if that is known."""


class Published(ABC):
    """The live and the previous lists of one name. It takes no lock, and changes nothing."""

    has_only_ids = False

    @abstractmethod
    def records(self) -> dict[Role, Record]:
        """Of the sets that exist."""

    @abstractmethod
    def listed(self, role: Role = "live") -> Listed: ...

    @abstractmethod
    def some_items(self, count: int) -> list[str]:
        """At most so many of those with a live list, without a pass over all of them."""

    @abstractmethod
    def rows_of(self, items: list[str]) -> pa.Table:
        """A few live lists, in `SCHEMA` and in any order."""

    @abstractmethod
    def ids_of(self, items: list[str]) -> dict[str, list[str]]:
        """The live lists of those items that have one, in one request."""

    def version(self) -> Any:
        """It differs after a swap."""
        return self.records()

    def lists_of(self, items: pa.Array) -> FinishedLists:
        tables = [
            self.rows_of(items[first : first + _LISTS_PER_REQUEST].to_pylist())
            for first in range(0, len(items), _LISTS_PER_REQUEST)
        ]
        return in_order(pa.concat_tables([SCHEMA.empty_table(), *tables]))

    def steadily(self, read: Callable[["Published"], T]) -> T:
        """For a reading in several requests. It starts again if a swap came between them."""
        for _ in range(_MOST_TRIES):
            before = self.version()
            try:
                found = read(self)
                if self.version() == before:
                    return found
            except FootfallError:
                if self.version() == before:
                    raise
        raise RunError("The lists kept changing while they were read.", "Run again in a while.")


def check_mark(what: str, text: str | None) -> None:
    """For a table or key that exists, given the text in which its mark would be."""
    found = re.search(r"Footfall lists, format ([0-9]+)", text or "")
    if not found:
        raise RunError(
            f"{what} exists, and does not carry Footfall's mark.",
            "Choose another --name, or remove it yourself.",
        )
    if int(found[1]) != FORMAT_VERSION:
        raise RunError(
            f"{what} was published by a newer Footfall.",
            "Upgrade Footfall, or choose another --name.",
        )
