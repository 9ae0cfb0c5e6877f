"""The figures behind the page's charts. They count every row, shown or not."""

from typing import Any

import numpy as np
import pyarrow.compute as pc

from footfall.arrays.buffers import Numbers
from footfall.site.report.catalogue import Cards
from footfall.site.report.items import Items
from footfall.site.results import Figures, FinishedLists

_CURVE_POINTS = 200
_MOST_RECOMMENDED = 5
Share = tuple[str, Any, Any]
"""A label, a part and its whole."""


def describe(lists: FinishedLists, items: Items, cards: Cards) -> dict[str, Any]:
    details = lists.figures.details if lists.figures else {}
    is_known = items.in_result | (False if cards.is_catalogued is None else cards.is_catalogued)
    appearances = items.appearances[: items.first_group][is_known]
    shares: list[Share] = [
        ("Items that some list recommends", np.count_nonzero(appearances), len(appearances))
    ]
    if not items.are_best_sellers:
        viewed = details.get("items_with_variants", details.get("items"))
        shares += _coverage(lists, items, cards, viewed)
    first = items.first_group if items.are_best_sellers else np.argmax(items.lengths > 0)
    return {
        "lists": len(lists.items) if items.are_best_sellers else lists.item_count,
        "rows": len(lists.rows),
        "places": int(appearances.sum()),
        "items": len(appearances),
        "coverage": [(label, int(part), int(whole)) for label, part, whole in shares if whole],
        "concentration": _concentration(appearances),
        "mostRecommended": appearances[:_MOST_RECOMMENDED].tolist(),
        "firstShown": int(first),
    }


def night(lists: FinishedLists) -> dict[str, Any]:
    """How the run went, as far as the result says."""
    figures = lists.figures or Figures({}, {})
    return {
        "warnings": figures.warnings,
        "ranAt": figures.ran_at,
        "account": figures.counts or None,
        "adds": figures.details.get("adds", []),
        "asOf": figures.details.get("as_of"),
        "newestView": figures.details.get("newest_view"),
        "viewsByDay": figures.details.get("views_by_day") or {},
    }


def _coverage(lists: FinishedLists, items: Items, cards: Cards, viewed: int | None) -> list[Share]:
    own, sources = slice(int(lists.has_fallback), None), lists.rows["source"]
    lengths = np.diff(lists.starts)[own]
    is_seen = pc.equal(sources, "views").fill_null(True).to_numpy()
    from_views = np.add.reduceat(is_seen, lists.starts[:-1], dtype=np.int64)[own]
    longest = int(lengths.max(initial=0))
    shares: list[Share] = []
    # Backfill gives lists to items that nobody viewed, and without sources they look the same.
    if viewed and (sources.null_count == 0 or not lists.has_fallback):
        shares.append(("Viewed items with a list from views", (from_views > 0).sum(), viewed))
    if (known := cards.is_catalogued) is not None:
        with_list = items.lengths[: items.first_group][known] > 0
        shares.append(("Catalogue items with a list", with_list.sum(), known.sum()))
    shares.append((f"Lists of full length ({longest:,})", (lengths == longest).sum(), len(lengths)))
    if not sources.null_count:
        shares.append(("Places filled from views", from_views.sum(), lengths.sum()))
    return shares


def _concentration(appearances: Numbers) -> dict[str, Any] | None:
    """The share of all places in lists that the most recommended items take."""
    if not appearances.any():
        return None
    count, taken = len(appearances), np.append(0, appearances.cumsum()) / appearances.sum()
    # The curve is steepest at its start, so its points are closest there.
    stops = np.unique(np.rint(np.linspace(0, 1, _CURVE_POINTS) ** 2 * count).astype(int))
    leaders = max(1, round(count / 10))
    return {
        "curve": np.column_stack([stops / count, taken[stops]]).round(5).tolist(),
        "leaders": leaders,
        "leadersShare": float(taken[leaders]),
    }
