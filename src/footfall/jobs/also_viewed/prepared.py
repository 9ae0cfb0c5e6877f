"""What also-viewed, explain and pairs do first: from the input to visits, rules and a ranking."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from footfall.arrays.vocabulary import Vocabulary
from footfall.errors import UsageError
from footfall.jobs.also_viewed.scoring.needs import (
    check_combination,
    needs_item_counts,
    needs_order,
)
from footfall.jobs.also_viewed.scoring.planning import Method, plan_rankings
from footfall.jobs.also_viewed.scoring.ranking import Ranking
from footfall.lists.catalogue import Catalogue
from footfall.options.also_viewed import ListOptions
from footfall.options.scoring import CatalogOptions, EventOptions, ScoreOptions
from footfall.options.values import LARGEST_COUNT
from footfall.reading.account import Account
from footfall.run import Run
from footfall.views.click_log import ClickLog
from footfall.views.visits.item_counts import ItemCounts
from footfall.views.visits.layout import VisitCounts, Visits
from footfall.views.visits.ordered import VisitDefinition
from footfall.views.visits.steps import count_newest_views, count_views, find_visits
from footfall.views.window import Window

# In a smaller log it is no surprise that one visitor makes a tenth of the pairs.
LARGE_LOG = 10_000


class Prepared(NamedTuple):
    visits: Visits
    items: Vocabulary
    window: Window | None
    """None for baskets without times."""
    method: Method
    ranking: Ranking
    item_counts: ItemCounts | None
    account: Account
    details: dict[str, Any]


def prepare(
    this: Run,
    inputs: Sequence[Any],
    score: ScoreOptions,
    top: int | Literal["all"],
    in_full: bool = False,
) -> Prepared:
    """With `in_full`, visits know their visitor and items are counted, whatever the score needs."""
    options, events = this.settings[ListOptions], this.settings[EventOptions]
    check_combination(score, events, top)
    if top == "all" and this.settings[CatalogOptions].similar_by:
        raise UsageError(
            "--similar-by fills lists up to --top, which with all has no end.", "Give -n a number."
        )
    catalogue, is_ordered = Catalogue(this), in_full or needs_order(score, events)
    log = ClickLog(this, inputs, is_ordered)
    views = log.views(catalogue.unviewed_items(bool(score.backfill)))
    newest = partial(count_newest_views, views, this.engine)
    rules = catalogue.rules(views.items, views.is_viewed, views.account.warnings, newest)
    product_of = None if rules.products is None else rules.products.take
    by_item = count_views(views, this.engine) if product_of else None
    window = views.window if log.has_times else None
    checks = rules.on(
        window.day if window else log.today, length_of(top), by_item, catalogue.pins.doubt
    )
    views.account.warnings += catalogue.pins.warnings()
    method = Method(score, rules, checks)
    definition = VisitDefinition(
        views.window, log.session(score.session), options.max_visit_items, log.events, product_of
    )
    visits = find_visits(
        views, definition, log.with_times, needs_item_counts(score, rules), this.engine
    )
    views.account.skip("visit too large", visits.counts.oversized_views)
    views.account.check_used("Check --visitor, or raise --max-visit-items.")
    views.account.warnings += _warnings(visits.counts, log, views.account.rows_used)
    (ranking,), item_counts = plan_rankings([method], visits, top, this.engine, in_full)
    found = views.details() | {"visits_with_pairs": visits.counts.visits_with_pairs}
    if (products := rules.products) is not None:
        found["items_with_variants"] = int(np.isin(products, products[views.is_viewed]).sum())
    return Prepared(visits, views.items, window, method, ranking, item_counts, views.account, found)


def length_of(top: int | Literal["all"]) -> int:
    return LARGEST_COUNT if top == "all" else top


def _warnings(counts: VisitCounts, log: ClickLog, views: int) -> list[str]:
    if not counts.pairs:
        return ["No visitor viewed two different items in one visit, so there are no pairs."]
    pairs, visitor = counts.busiest_visitor
    if views < LARGE_LOG or 10 * pairs <= counts.pairs:
        return []
    return [
        f"One visitor, {log.visitor_named(visitor)}, makes {pairs / counts.pairs:.0%} of all "
        "pairs. If it is a robot or a shared id, leave it out with --where, or lower "
        "--max-visit-items."
    ]
