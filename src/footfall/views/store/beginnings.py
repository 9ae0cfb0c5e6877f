"""New files that begin with the same view as a log of the store, but do not hold all of that."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from footfall.errors import DataError
from footfall.views.store.arrivals import Content, view_hashes
from footfall.views.store.change import Change
from footfall.views.store.ledger import Ledger
from footfall.views.store.news import REPLACE, News, older_copy
from footfall.views.window import date_text

_VIEW_DIGITS, _OPENING_DIGITS = 12, 6
# A table's digest starts with its number of views.
_OF_A_TABLE = "0" * 8


def may_go_on(ledger: Ledger, news: News, contents: Mapping[str, Content]) -> frozenset[str]:
    """The files that are early enough to hold a log which the first release added."""
    last = _last_date(ledger, ledger.sources.keys() - ledger.stretches.keys())
    return frozenset(
        name
        for digest, (name, _) in news.begun.items()
        if digest not in news.continued
        and any(date_text(day) <= last for day, _ in contents[digest].first_views)
    )


def note_beginnings(news: News, contents: Mapping[str, Content]) -> None:
    """A beginning is a file's first view, and then the digests of its first bytes."""
    for digest, (_, openings) in news.begun.items():
        if first_views := contents[digest].first_views:
            view = f"{first_views[0][1]:016x}"[:_VIEW_DIGITS]
            beginning = view + "".join(opening[:_OPENING_DIGITS] for opening in openings)
            news.stretches[digest] = news.stretches[digest]._replace(beginning=beginning)


def find_copies(
    change: Change, news: News, contents: Mapping[str, Content], replaces: bool
) -> set[str]:
    """The digests of the shorter copies, by their beginnings. It adds its warnings to `news`."""
    ledger, copies, known, untold = change.ledger, set(), defaultdict(list), set()
    for digest in () if replaces else ledger.sources:
        if (stretch := ledger.stretches.get(digest)) and stretch.beginning:
            known[stretch.beginning[:_VIEW_DIGITS]].append((digest, stretch))
        elif not stretch or not stretch.start:
            untold.add(digest)
    last_untold = _last_date(ledger, untold)
    for digest, (name, _) in news.begun.items():
        if digest in news.continued or not (first_views := contents[digest].first_views):
            continue
        own, date = news.stretches[digest], date_text(first_views[0][0])
        view = own.beginning[:_VIEW_DIGITS]
        alike = [other for key, other in known[view] if date not in ledger.reopened.get(key, ())]
        is_shorter = (
            own.end < other.end and other.beginning.startswith(own.beginning) for other in alike
        )
        if not replaces and any(is_shorter):
            copies.add(digest)
            news.warnings.append(older_copy(name))
            continue
        if alike or (date <= last_untold and _holds_most(change, first_views)):
            news.warnings.append(
                f"{name} starts with the same views as another log, but does not go on from it. "
                f"Rows which both have now count twice; to mend that, keep one of the two, and "
                + REPLACE
            )
        known[view].append((digest, own))
    return copies


def _last_date(ledger: Ledger, digests: set[str]) -> str:
    dates = (ledger.sources[digest] for digest in digests if not digest.startswith(_OF_A_TABLE))
    return max(dates, default="")


def _holds_most(change: Change, views: list[tuple[int, int]]) -> bool:
    days, hashes = {day for day, _ in views}, np.array([key for _, key in views], np.uint64)
    is_held = np.zeros(len(views), np.bool_)
    for file in change.ledger.files:
        with suppress(DataError):  # A damaged part must not keep new views out.
            for stored in map(view_hashes, change.piece(file).views()) if file.day in days else ():
                is_held |= np.isin(hashes, stored[np.isin(stored, hashes)])
    return bool(2 * is_held.sum() >= len(views))
