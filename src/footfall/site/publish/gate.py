"""The checks that new lists must pass, alone and against the live ones."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from footfall.arrays.buffers import Numbers, to_mask
from footfall.errors import DataError, counted, excerpt
from footfall.instants import describe_age, seconds_since
from footfall.lists.layout import FALLBACK
from footfall.options.publish import PublishOptions
from footfall.options.values import seconds
from footfall.site.changes import TOP, Changes
from footfall.site.publish.site import Admission
from footfall.site.published.reader import Listed, Published
from footfall.site.published.record import Record
from footfall.site.results import FinishedLists

# Reading every live list would take as long as publishing. So many show whether that is needed.
SAMPLED_LISTS = 1000
_STANDARD_ERRORS = 5
_LEAST_SURGE = 50


def excess_age(record: Record, max_age: str) -> str | None:
    """A sentence, if the lists are too old."""
    if not record.freshness or (age := seconds_since(record.freshness[0])) <= seconds(max_age):
        return None
    instant, what = record.freshness
    return f"{what} is {describe_age(age)} old ({instant}), and --max-age is {max_age}."


class Gate:
    def __init__(self, lists: FinishedLists, options: PublishOptions) -> None:
        """Refuses what it can without the live lists."""
        self._lists, self._options, self._record = lists, options, Record.of(lists)
        self._own_warnings: list[str] = []
        if not len(lists.rows) and not options.force:
            raise DataError(
                "The result is empty, so nothing was published.",
                "Check the run that made it, or pass --force to leave the site without lists.",
            )
        if options.max_age and not (self._record.newest_view or self._record.ran_at):
            self._own_warnings.append(
                "--max-age was not checked: only a result in a folder or a Parquet file says how "
                "old it is."
            )
        elif options.max_age and (excess := excess_age(self._record, options.max_age)):
            self._refuse(f"{excess} So nothing was published.", "Check that logs still arrive")

    def admit(self, published: Published | None) -> Admission:
        """It may be called again, and the last call's `figures` and `warnings` count."""
        lists, record = self._lists, self._record
        before = published.records().get("live") if published else None
        live = _Live(published if before else None, lists)
        self.warnings = [*self._own_warnings]
        items = live.listed.items
        is_item = to_mask(pc.not_equal(items, FALLBACK))
        places = pc.index_in(items, lists.items).fill_null(-1).to_numpy()
        lost = self._check_shrink(items.filter(is_item), places[is_item] < 0)
        if (from_views := live.listed.from_views) is not None:
            stays = np.append(lists.from_views(), False)[places[from_views]]
            self._check_shrink(items.filter(from_views), ~stays, " from views")
        elif before:
            self._warn_if_filled(places[is_item & (places >= 0)])
        added = lists.item_count - int(is_item.sum()) + lost
        self.figures: dict[str, Any] = {
            "lists": lists.item_count,
            "lists_from_views": record.lists_from_views,
            "items_added": added,
            "items_removed": lost,
        }
        if before and self._options.max_change:
            self._check_change(live, float(self._options.max_change.amount))
        if not is_item.all() and not lists.has_fallback:
            self.warnings.append("The previous lists had a fallback list, and these have none.")
        if before:
            self._warn_if_older(before)
            self._warn_of_a_surge(before, added, items)
        is_trusted = before and before.digest == record.digest and not self._options.force
        self.is_live = bool(before) and live.equals_new(bool(is_trusted))
        record = replace(record, items_added=added, warnings=record.warnings + self.warnings)
        if before and before.digest and self.is_live:
            record = _renewed(before, record)
        return Admission(record, self.is_live, self.is_live and record == before)

    def _refuse(self, cause: str, check: str = "Check the run that made it") -> None:
        if not self._options.force:
            raise DataError(cause, f"{check}, or pass --force.")

    def _check_shrink(self, items: pa.Array, is_lost: Any, kind: str = "") -> int:
        lost, allowed = items.filter(is_lost), self._options.max_shrink
        if len(lost) > allowed.out_of(len(items)):
            live = counted(len(items), "live item") + " with one" * bool(kind)
            self._refuse(
                f"The result has no list{kind} for {len(lost):,} of {live} "
                f"({len(lost) / len(items):.1%}), such as {excerpt(lost[0].as_py())}. That is "
                f"more than --max-shrink allows ({allowed}), so nothing was published.",
                "Check the run that made it, and that other lists have a --name of their own",
            )
        return len(lost)

    def _check_change(self, live: "_Live", allowed: float) -> None:
        share = Changes.between(*live.sample).changed_share()
        if share + _STANDARD_ERRORS * math.sqrt((share + 0.005) / SAMPLED_LISTS) > allowed:
            share = Changes.between(*live.whole).changed_share()
        self.figures["top_10_changed"] = round(share, 4)
        if share > allowed:
            self._refuse(
                f"The result changes {share:.1%} of the entries in the top {TOP} of the live "
                f"lists. That is more than --max-change allows ({self._options.max_change}), so "
                "nothing was published.",
                "See what changed with footfall compare",
            )

    def _warn_if_filled(self, kept: Numbers) -> None:
        """The first release did not record in Redis which lists come from views."""
        filled = int((~self._lists.from_views()[kept]).sum())
        if filled > self._options.max_shrink.out_of(len(kept)):
            self.warnings.append(
                f"The result has no list from views for {filled:,} of "
                f"{counted(len(kept), 'live item')}, and the live lists do not say which had one. "
                "If that is not usual, publish --rollback brings them back."
            )

    def _warn_if_older(self, live: Record) -> None:
        dated = {"newest_view": "its newest view is from", "as_of": "it is as of"}
        if not live.ran_at:  # The first release's results know only the day of their newest view.
            del dated["newest_view"]
        for name, words in (dated if self._record.as_of else {"ran_at": "it was made"}).items():
            new, old = getattr(self._record, name), getattr(live, name)
            if new and old and new < old:
                self.warnings.append(
                    f"The result is older than the live lists: {words} {new}, against {old}. "
                    "If that was not meant, publish --rollback brings them back."
                )
                return

    def _warn_of_a_surge(self, live: Record, added: int, items: pa.Array) -> None:
        """One night's log in which ids changed form loses no item, since the window has others."""
        if live.items_added is None:
            return
        if added > max(_LEAST_SURGE, len(items) / 10, 5 * live.items_added):
            new = self._lists.items.filter(pc.invert(pc.is_in(self._lists.items, items)))
            self.warnings.append(
                f"The result has lists for {counted(added, 'new item')}, such as "
                f"{excerpt(new[len(new) // 2].as_py())}, where the last one had "
                f"{live.items_added:,}. Check that the ids in the logs have not changed form."
            )


def _renewed(live: Record, new: Record) -> Record:
    """The same lists may come from newer views. A retry, or a bare copy of them, tells nothing."""
    if (new.as_of, new.newest_view) == (live.as_of, live.newest_view) and new.newest_view:
        return live
    if not (new.newest_view or new.ran_at):
        return live
    return replace(new, published_at=live.published_at, items_added=live.items_added)


class _Live:
    """The live lists, read no further than the checks need. Each pair is of old and new lists."""

    def __init__(self, published: Published | None, new: FinishedLists) -> None:
        self._published, self._new = published, new
        nothing = Listed(pa.array([], pa.large_string()), None)
        self.listed = published.listed() if published else nothing

    @cached_property
    def whole(self) -> tuple[FinishedLists, FinishedLists]:
        assert self._published
        return self._published.lists_of(self.listed.items), self._new

    @cached_property
    def sample(self) -> tuple[FinishedLists, FinishedLists]:
        assert self._published
        if len(items := self.listed.items) <= SAMPLED_LISTS:
            return self.whole
        drawn = np.random.default_rng(len(items)).choice(len(items), SAMPLED_LISTS, replace=False)
        items = items.take(np.sort(drawn))
        return self._published.lists_of(items), self._new.of_items(items)

    def equals_new(self, has_same_digest: bool) -> bool:
        """A digest alone would miss that something else has written to the table since."""
        return (
            self.listed.items.equals(self._new.items)
            and self._are_alike(*self.sample)
            and (has_same_digest or self._are_alike(*self.whole))
        )

    def _are_alike(self, old: FinishedLists, new: FinishedLists) -> bool:
        assert self._published
        names = ["item", "related"] if self._published.has_only_ids else old.rows.column_names
        return bool(old.rows.select(names).equals(new.rows.select(names)))
