"""Which rows of a log are views, and their visitor, item, time and event."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from shlex import quote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from footfall.arrays.buffers import Mask, Numbers, to_mask, to_numpy
from footfall.arrays.hashing import hashes
from footfall.arrays.texts import is_empty, is_one_of
from footfall.engines.protocol import Note, Output
from footfall.errors import UsageError
from footfall.options.also_viewed import NO_VISITOR, ViewOptions
from footfall.reading.advice import Hints
from footfall.reading.columns import Column, folded, spellings
from footfall.reading.formats.log_layouts import FORWARDED
from footfall.reading.nested.routes import MATCH
from footfall.reading.patterns import Extractor
from footfall.reading.plan import ReadPlan
from footfall.reading.reader import Reader, Wanted
from footfall.reading.rows import Rows
from footfall.reading.times import Times
from footfall.views import requests
from footfall.views.misreadings import FirstViews
from footfall.views.parcels import (
    NO_EXTRAS,
    Chunk,
    Extras,
    ViewCounts,
    ViewNeeds,
    as_parcels,
    count_days,
)
from footfall.views.robots import is_robot
from footfall.writing.text import holds_any

USUAL_NAMES = {
    "visitor": (
        *("visitor", "user", "cookie", "customer", "session", "user_pseudo_id", "domain_userid"),
    ),
    "item": ("item", "product", "sku", "listing", "article"),
    "time": ("time", "timestamp", "ts", "date", "datetime", "event_time", "event_timestamp"),
}
_LIKELY_NAMES = {
    "visitor": "anonymous distinct client device visid member account buyer email "
    "client_ip remote_addr remote_ip",
    "item": "aid asin stock_code lineitem_sku variant page_location page_url url path "
    "uri request_uri client_request_uri",
    "time": "derived_tstamp collector_tstamp created_at occurred_at invoice_date",
}
# As Hive, MySQL and PostgreSQL export a null. Like an empty visitor, it is none whatever --missing
# says, so a store that has fixed its list of words leaves it out too.
_EXPORTED_NULL = "\\N"
_PLACEHOLDERS = (*NO_VISITOR, _EXPORTED_NULL)
AFTER_GROUP = "\0"
# From here on, floats do not hold every whole number of a sum.
_LARGEST_AMOUNT = 1e15
_FACTORS = ("by", "by_2")
ACCESS_LOG_COLUMNS = {
    "visitor": "{client} {agent}",
    "item": "url",
    "time": "time",
    "agent": "agent",
}
# What --pages looks for in other formats, without the marks between words.
_REQUEST_NAMES = {
    "method": r"(cs|http|client|clientrequest|httprequest|request|req)?method",
    "status": r"(sc|http|httprequest|(edge|http)?response|res|elb)?status(code)?|responsecode",
}


@dataclass(frozen=True)
class ViewReader:
    options: ViewOptions
    columns: dict[str, Column]
    pattern: Extractor | None
    is_access_log: bool

    @classmethod
    def plan(
        cls, options: ViewOptions, reader: Reader, joins_files: bool, extras: Extras = NO_EXTRAS
    ) -> tuple[ReadPlan, "ViewReader"]:
        options = replace(options, visitor=options.basket or options.visitor)
        regex = options.item_pattern
        pattern = None if regex is None else Extractor.parse(regex, "--item-pattern")
        given = [
            typed
            for option in (*ACCESS_LOG_COLUMNS, "event")
            if (typed := getattr(options, option))
        ]
        is_access_log = reader.first_format(given) == "access-log"
        defaults = ACCESS_LOG_COLUMNS if is_access_log else {}
        typed = defaults | {
            option: value
            for option in ACCESS_LOG_COLUMNS
            if (value := getattr(options, option)) is not None
        }
        wanted = {
            option: Wanted(
                typed.get(option), names, Hints(_LIKELY_NAMES[option].split(), option == "time")
            )
            for option, names in USUAL_NAMES.items()
        }
        if options.all_matches:
            if not pattern:
                raise UsageError("--all-matches needs a pattern.", "Give one with --item-pattern.")
            wanted["item"] = wanted["item"]._replace(every_match=pattern)
        if options.basket and "time" not in typed:
            names = map(folded, reader.header_names([options.basket]))
            if spellings(USUAL_NAMES["time"]).isdisjoint(names):
                del wanted["time"]
        if extras.group:
            wanted["per"] = Wanted(extras.group)
        if extras.amount:
            wanted |= zip(_FACTORS, map(Wanted, reader.factors(extras.amount, given)), strict=False)
            if "visitor" not in typed:  # A guest's purchase counts too.
                del wanted["visitor"]
        if typed.get("agent"):
            wanted["agent"] = Wanted(typed["agent"])
        if options.event:
            wanted["event"] = Wanted(options.event)
        request = ("method", "status", "url") if is_access_log and not options.all_requests else ()
        if options.pages and not is_access_log and not options.all_requests:
            wanted |= _request_columns(reader.header_names(given))
        optional = [FORWARDED] * is_access_log
        plan = reader.plan(wanted, request, joins_files=joins_files, optional=optional)
        return plan, cls(options, plan.columns, pattern, is_access_log)

    def read(self, kept: ViewNeeds, batches: Iterator[Rows]) -> Output:
        sample, outside = FirstViews(), Counter[int]()
        chunks = (self._chunk(rows, sample, kept.days, outside) for rows in batches)
        yield from as_parcels(filter(None, chunks), kept)
        yield Note(ViewCounts(outside, outside_by_day=outside))
        yield from sample.notes()

    def find_visitor(self, wanted: int, batches: Iterator[Rows]) -> Output:
        """The id behind a hash."""
        for rows in batches:
            visitors = rows.text(self.columns["visitor"])
            for row in np.flatnonzero(hashes(visitors) == np.uint64(wanted)):
                yield Note(visitors[row].as_py())
                return

    def sift(self, rows: Rows, sample: FirstViews) -> pa.Array:
        """Skip the rows that are not views. Gives every row's item."""
        has_paths = self.options.pages or (self.is_access_log and self.options.item is None)
        paths = requests.url_paths(rows.text(self.columns["item"])) if has_paths else None
        if (self.is_access_log or self.options.pages) and not self.options.all_requests:
            rows.skip(~self._is_page_view(rows, paths), "not a page view")
        if "agent" in self.columns:
            rows.skip(is_robot(rows.text(self.columns["agent"])), "robot")
        # The common format has no agent, so an access log's default visitor is often partial.
        is_default = self.is_access_log and self.options.visitor is None
        missing = (*self.options.missing, _EXPORTED_NULL)
        reason = "no basket" if self.options.basket else "no visitor"
        if visitor := self.columns.get("visitor"):
            rows.skip_empty(visitor, reason, missing, may_be_partial=is_default)
        items = self._items(rows, paths)
        if sample.room:
            sample.take(rows, self._to_judge(rows, items, paths is not None))
        self._doubt_placeholders(rows, items)
        return items

    def _chunk(
        self, rows: Rows, sample: FirstViews, days: range | None, outside: Counter[int]
    ) -> Chunk | None:
        times = self._times(rows)
        if days:
            is_outside = (times.days < days.start) | (times.days >= days.stop)
            is_outside &= times.problems == 0
            outside.update(count_days(times.days[rows.set_aside(is_outside)]))
            if is_outside.all():
                return None
        items = self.sift(rows, sample)
        if "time" in self.columns:
            rows.checked(self.columns["time"], times)
        visitor, event, group = map(self.columns.get, ("visitor", "event", "per"))
        visitors = hashes(rows.text(visitor)) if visitor else np.zeros(len(rows), np.uint64)
        amounts = self._amounts(rows) if "by" in self.columns else None
        if group:
            rows.watch_gaps(group)
            if holds_any(labels := rows.text(group), AFTER_GROUP):
                is_odd = to_mask(pc.match_substring(labels, AFTER_GROUP))
                rows.reject(is_odd, f"column {group.typed!r} has a NUL character")
            items = pc.binary_join_element_wise(labels, items, AFTER_GROUP)
        return Chunk(
            rows.keep(visitors),
            rows.keep(times.days),
            rows.keep(items),
            rows.keep(times.instants),
            rows.keep(rows.text(event)) if event else None,
            None if amounts is None else rows.keep(amounts),
        )

    def _amounts(self, rows: Rows) -> Numbers:
        product = np.ones(len(rows))
        for column in filter(None, map(self.columns.get, _FACTORS)):
            values, is_blank, unreadable = rows.amounts(column)
            rows.skip(is_blank, "no amount")
            for mask, reason in unreadable:
                rows.reject(mask, reason)
            factors = to_numpy(values.texts().cast(pa.float64()))
            product *= factors.clip(-_LARGEST_AMOUNT, _LARGEST_AMOUNT)
        rows.reject(np.abs(product) >= _LARGEST_AMOUNT, "its amount has over 15 whole digits")
        return product

    def _times(self, rows: Rows) -> Times:
        """Baskets without times all fall on day 0."""
        if "time" in self.columns:
            return rows.unchecked_times(self.columns["time"])
        return Times(
            *(np.zeros(len(rows), kind) for kind in (np.int64, np.int32, np.int8, np.int8))
        )

    def _doubt_placeholders(self, rows: Rows, items: pa.Array) -> None:
        """They stay, since `NA` may be a real item."""
        if not is_one_of(items, _PLACEHOLDERS).any():
            return
        for word in _PLACEHOLDERS:
            text = f"the item is '{word}'. If that means none, leave such rows out with --where"
            if not self.pattern:
                text += f" {quote(self.columns['item'].typed + '!=' + word)}"
            rows.doubt(is_one_of(items, [word]), text)

    def _is_page_view(self, rows: Rows, paths: pa.Array | None) -> Mask:
        if paths is None:
            paths = requests.url_paths(rows.text(self.columns["url"]))
        is_view = ~requests.is_asset(paths)
        for key, passes in (("method", requests.is_get), ("status", requests.was_served)):
            if key in self.columns and rows.is_recorded(self.columns[key]):
                is_view &= passes(rows.text(self.columns[key]), self.is_access_log)
        return is_view

    def _to_judge(self, rows: Rows, items: pa.Array, are_paths: bool) -> dict[str, pa.Array]:
        """Only what the options have left open."""
        named = self.columns["visitor"].fields if "visitor" in self.columns else ()
        found, visitor = {}, [folded(str(field)) for field in named]
        if self.is_access_log and {"client"} <= {*visitor} <= {"client", "agent"}:
            fields = [Column.parse(str(field)) for field in (*named, FORWARDED)]
            found = {folded(column.typed): rows.text(column) for column in fields}
        if are_paths and not self.pattern:
            found |= {"path": items, "url": rows.text(self.columns["item"])}
        elif not (self.pattern or self.is_access_log):
            found["item"] = items
        return found

    def _items(self, rows: Rows, paths: pa.Array | None) -> pa.Array:
        rows.skip_empty(self.columns["item"], "no item", may_be_list=self.options.all_matches)
        if self.options.all_matches:
            rows.skip(is_empty(rows.text(MATCH)), "item does not match")
            return rows.text(MATCH)
        whole = items = rows.text(self.columns["item"])
        if paths is not None:
            items = paths
            if not self.pattern:
                rows.skip(is_empty(items), "no item")
        if not self.pattern:
            return items
        found = self.pattern.extract(items)
        if items is not whole:  # The item may be in the query.
            found = pc.if_else(is_empty(found), self.pattern.extract(whole), found)
        rows.skip(is_empty(found), "item does not match")
        return found


def _request_columns(names: Sequence[str]) -> dict[str, Wanted]:
    """The method and the status, each if exactly one column has such a name."""
    found = {
        key: [name for name in names if re.fullmatch(usual, re.sub("[-_. ]", "", folded(name)))]
        for key, usual in _REQUEST_NAMES.items()
    }
    return {key: Wanted(fitting[0]) for key, fitting in found.items() if len(fitting) == 1}


def no_times(what: str) -> UsageError:
    return UsageError(f"{what} needs times, and these baskets have none.", "Name them with --time.")
