"""Several items' lists as one, by reciprocal rank fusion (Cormack and others, 2009) with k = 0."""

import math
from collections.abc import Container, Mapping, Sequence
from itertools import accumulate, compress
from typing import Any

import numpy as np

from footfall.arrays.buffers import Numbers
from footfall.arrays.compiler import compiled, inlined, pointer
from footfall.lists.layout import FALLBACK

RECENCY = 0.4
# Sums in this unit are mostly whole numbers, so that 1/2 + 1/3 + 1/6 is 1. The rest tie if close.
_ONE = float(math.lcm(*range(1, 31)))
_CLOSE = 1e-14
_NONE = -1

Scored = tuple[str, float | None]


class NumberedLists:
    """Ids are numbered in order, so ties need no text. Threads may share it."""

    def __init__(self, ids: list[str], spans: Numbers, entries: Numbers) -> None:
        """For each id, `spans` has where its list starts and ends in `entries`."""
        self.ids, self._spans, self._entries = ids, spans.ravel(), entries
        self._numbers = dict(zip(ids, range(len(ids)), strict=True))
        self._longest = int(np.diff(spans).max(initial=0))
        self._fallback = self._numbers.pop(FALLBACK, _NONE)

    @classmethod
    def of(cls, lists: Mapping[str, Sequence[str]]) -> "NumberedLists":
        ids = sorted(set(lists).union(*lists.values()))
        numbers, spans = dict(zip(ids, range(len(ids)), strict=True)), np.zeros((len(ids), 2), int)
        ends = accumulate(map(len, lists.values()))
        for (item, related), end in zip(lists.items(), ends, strict=True):
            spans[numbers[item]] = end - len(related), end
        entries = [numbers[entry] for related in lists.values() for entry in related]
        return cls(ids, spans, np.array(entries, np.int32))

    def related_ids(self) -> list[str]:
        """Those that are in some list."""
        is_related = np.zeros(len(self.ids), np.bool_)
        is_related[self._entries] = True
        return list(compress(self.ids, is_related.tolist()))

    def has_list(self, item: str) -> bool:
        number = self._numbers.get(item)
        return number is not None and self._spans[2 * number] < self._spans[2 * number + 1]

    def merged(
        self,
        items: Sequence[str],
        count: int,
        recent: bool = False,
        without: Sequence[str] = (),
        only: Container[str] | None = None,
        products: Mapping[str, str] | None = None,
    ) -> list[Scored]:
        """The best ids with their scores. Those from the fallback list have none.

        With the ids' `products`, each is given once, and none of `items` or `without`.
        """
        given, number_of, ids = (
            items[::-1] if recent else dict.fromkeys(items),
            self._numbers.get,
            self.ids,
        )
        asked = np.array([number_of(item, _NONE) for item in (*given, *without)], np.int32)
        most = len(asked) + (len(given) + 1) * self._longest
        is_sifted = only is not None or bool(products)
        room = min(most, 2 * count if is_sifted else count)
        while True:
            numbers, scores = np.empty(6 * most + 2, np.int32), np.empty(2 * most)
            scored, length = _merge(
                self._spans, self._entries, self._fallback, asked, len(given),
                RECENCY if recent else 1.0, room, most, numbers, scores,
            )  # fmt: skip
            best = [ids[number] for number in numbers[:length].tolist()]
            found = list(
                zip(best, scores[:scored].tolist() + [None] * (length - scored), strict=True)
            )
            if not is_sifted:
                return found
            if only is not None:
                found = [pair for pair in found if pair[0] in only]
            if products:
                found = _one_per_product(found, products, [*items, *without])
            if len(found) >= count or length < room or room == most:
                return found[:count]
            room = min(most, 4 * room)


def _one_per_product(
    found: list[Scored], products: Mapping[str, str], unwanted: list[str]
) -> list[Scored]:
    taken, kept = {products.get(item, item) for item in unwanted}, []
    for item, score in found:
        if (product := products.get(item, item)) not in taken:
            taken.add(product)
            kept.append((item, score))
    return kept


@compiled
def _merge(
    spans: Numbers,
    entries: Numbers,
    fallback: int,
    asked: Numbers,
    given: int,
    recency: float,
    room: int,
    most: int,
    numbers: Numbers,
    scores: Numbers,
) -> tuple[int, int]:
    """The first `given` of `asked` have their lists merged, newest first. None of them appears.

    `numbers` and `scores` have `most` places for the best, and `most` for the candidates. The rest
    of `numbers` is a hash table of those. Gives how many of the best have scores, and how many
    there are.
    """
    span_at, entry_at, asked_at = pointer(spans), pointer(entries), pointer(asked)
    number_at, score_at = pointer(numbers), pointer(scores)
    needed = len(asked) + min(room, most - len(asked))
    for place in range(given):
        item = asked_at[place]
        if item != _NONE:
            needed += span_at[2 * item + 1] - span_at[2 * item]
    slots = 1
    while slots < 2 * min(needed, most):
        slots *= 2
    for slot in range(slots):
        number_at[2 * most + slot] = _NONE

    end = most
    for place in range(len(asked)):
        if asked_at[place] != _NONE:
            end = _add(number_at, score_at, 2 * most, slots, end, asked_at[place], -np.inf)
    weight = _ONE
    for place in range(given):
        item = asked_at[place]
        if item != _NONE:
            start = span_at[2 * item]
            for row in range(start, span_at[2 * item + 1]):
                share = weight / (row - start + 1)
                end = _add(number_at, score_at, 2 * most, slots, end, entry_at[row], share)
        weight *= recency

    scored = 0
    for candidate in range(most, end):
        number, score, place = number_at[candidate], score_at[candidate] / _ONE, scored
        if score < 0:
            continue
        while place and _is_ahead(score, number, score_at[place - 1], number_at[place - 1]):
            if place < room:
                number_at[place], score_at[place] = number_at[place - 1], score_at[place - 1]
            place -= 1
        if place < room:
            number_at[place], score_at[place], scored = number, score, min(scored + 1, room)

    length = scored
    if fallback != _NONE:
        for row in range(span_at[2 * fallback], span_at[2 * fallback + 1]):
            if length == room:
                break
            if _add(number_at, score_at, 2 * most, slots, end, entry_at[row], 0.0) > end:
                number_at[length], length, end = entry_at[row], length + 1, end + 1
    return scored, length


@inlined
def _add(
    number_at: Any, score_at: Any, table: int, slots: int, end: int, number: int, share: float
) -> int:
    """To a candidate's score. Gives the new end of the candidates."""
    slot = (number * 0x9E3779B1 >> 12) & (slots - 1)
    while number_at[table + slot] != _NONE:
        candidate = np.intp(number_at[table + slot])
        if number_at[candidate] == number:
            score_at[candidate] += share
            return end
        slot = (slot + 1) & (slots - 1)
    number_at[table + slot], number_at[end], score_at[end] = end, number, share
    return end + 1


@inlined
def _is_ahead(score: float, number: int, other_score: float, other: int) -> bool:
    return number < other if abs(score - other_score) <= _CLOSE * score else score > other_score
