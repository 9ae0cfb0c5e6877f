"""From the scores of products to each item's list under a shop's rules, as the manual has it.

`pin` is rows of item, related, rank and until, and `block` rows of item and related. Texts are
lower-case words that have no ending to stem.
"""

import datetime
import math
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import count


class Shop:
    def __init__(self, catalog, options, as_of, visits, scores, views, day_weight):
        self.catalog, self.as_of, self.scores, self.views = catalog, as_of, scores, views
        self.options = defaultdict(tuple, options)
        self.variants = defaultdict(list)
        for item in sorted({*catalog, *views}, key=lambda item: (-views[item], item)):
            if self.value(item, self.options["parent"]):
                self.variants[self.product(item)].append(item)
        self.viewed = {product for _, _, items in visits for product in items}
        seen = [(item, age) for _, age, items in visits for item in items if items[item][1]]
        by_day, self.recent = Counter(seen), Counter()
        for item, age in seen:
            self.recent[item] += day_weight("7d", age)
        ages = sorted({age for _, age, _ in visits})
        newest = [age for age in ages if age < ages[0] + options.get("backfill_days", 1)]
        self.popular = sorted(
            self.recent,
            key=lambda item: (
                -sum(by_day[item, age] for age in newest),
                [-by_day[item, age] for age in ages],
                item,
            ),
        )
        if isinstance(as_of, datetime.datetime):
            decay, weights = options.get("decay", "hyperbolic"), defaultdict(list)
            for item, age in seen:
                weights[item].append(day_weight(decay, age))
            self.popular = sorted(weights, key=lambda item: (-math.fsum(weights[item]), item))
            self.as_of = as_of.date()
        self.words = defaultdict(set)
        for item in catalog:
            for column in self.options["similar_by"]:
                self.words[self.product(item)].update(self.value(item, column).split())

    def value(self, item, column):
        row = self.catalog.get(item, {})
        parent = self.catalog.get(row.get(self.options["parent"]), {})
        return row.get(column) or parent.get(column, "")

    def product(self, item):
        return self.value(item, self.options["parent"]) or item

    def shown_as(self, product):
        return self.variants.get(product) or [product]

    def own_value(self, item, column):
        return self.value(item if item in self.catalog else self.shown_as(item)[0], column)

    def meets(self, item, condition):
        column, value = condition.split("=")
        return item in self.catalog and self.value(item, column) == value

    def overriding(self, item, related):
        """The rules that even a pin obeys."""
        for condition in self.options["only"]:
            if not self.meets(related, condition):
                yield f"--only {condition}"
        for own, blocked in self.options["block"]:
            is_here = not own or (item and self.product(own) == self.product(item))
            if is_here and blocked in (related, self.product(related)):
                yield "--block"

    def broken(self, item, related):
        yield from self.overriding(item, related)
        if not item:
            return
        for column in self.options["same"]:
            if not self.own_value(item, column) == self.value(related, column) != "":
                yield f"--same {column}"
        for column in self.options["different"]:
            if self.value(related, column) in ("", self.own_value(item, column)):
                yield f"--different {column}"
        for rule in self.options["within"]:
            column, reach = rule.split("=")
            own, other = self.own_value(item, column), self.value(related, column)
            unit = abs(Fraction(own or 0)) / 100 if "%" in reach else 1
            if not (own and other) or abs(Fraction(own) - Fraction(other)) > unit * Fraction(
                reach.rstrip("%")
            ):
                yield f"--within {rule}"

    def full(self, related, chosen):
        for rule in self.options["max_per"]:
            column, most = rule.split("=")
            own = self.value(related, column)
            if own and sum(self.value(other, column) == own for other in chosen) >= int(most):
                yield f"--max-per {rule}"

    def variant(self, item, product):
        if product == self.product(item):
            return None
        return next(
            (option for option in self.shown_as(product) if not any(self.broken(item, option))),
            None,
        )

    def ranked(self, item, scores, digits):
        """Each product as the variant that the item's list shows, with its boosted score."""
        found = {}
        for product, score in scores.items():
            if related := self.variant(item, product):
                for condition, factor in (rule.split(":") for rule in self.options["boost"]):
                    score *= float(factor) if self.meets(related, condition) else 1
                found[related] = digits(score)
        return sorted(found.items(), key=lambda entry: (-entry[1], entry[0]))

    def pins(self, item, top):
        """By rank."""
        pinned = {}
        for own, related, rank, until in self.options["pin"]:
            product = self.product(related)
            options = [related] if related in self.shown_as(product) else self.shown_as(product)
            passing = [option for option in options if not any(self.overriding(item, option))]
            is_live = self.product(own) == self.product(item) != product and self.as_of <= (
                until or self.as_of
            )
            if is_live and passing:
                pinned.setdefault(product, (rank, passing[0]))
        placed = {}
        for rank, related in sorted(pinned.values(), key=lambda pin: not pin[0]):
            placed[next(free for free in count(rank or 1) if free not in placed)] = related
        return {rank: placed[rank] for rank in sorted(placed) if rank <= top}

    def similarity(self, product):
        texts = {other: words for other, words in self.words.items() if words}
        holders = Counter(word for words in texts.values() for word in words)

        def weight(words):
            return math.fsum(
                (1 + math.log((1 + len(texts)) / (1 + holders[word]))) ** 2 for word in words
            )

        own = texts.get(product, set())
        return {
            other: (weight(own & words) / math.sqrt(weight(own) * weight(words))) ** 4
            * math.sqrt(1 + self.recent[other])
            for other, words in texts.items()
            if own & words
        }

    def take(self, entries, source, chosen, room):
        """Adds to `chosen`, until it has `room` entries."""
        for related, score in entries:
            is_new = self.product(related) not in map(self.product, chosen)
            if len(chosen) < room and is_new and not any(self.full(related, chosen)):
                chosen[related] = (score if source == "views" else None), source

    def from_views(self, item, top, length=None):
        def digits(score):
            is_count = self.options.get("measure", "count") == "count"
            return max(1e-9, round(score, 9)) if is_count else significant(score)

        chosen = dict.fromkeys(pins := self.pins(item, top).values())
        ranked = self.ranked(item, self.scores[self.product(item)], digits)
        self.take(ranked, "views", chosen, (length or top) + len(pins))
        return [(related, entry[0]) for related, entry in chosen.items() if entry]

    def list_of(self, item, top, listed):
        pins, views = self.pins(item, top), self.from_views(item, top)
        chosen = dict.fromkeys(pins.values(), (None, "pinned"))
        similar = self.ranked(item, self.similarity(self.product(item)), significant)
        places = self.options["explore"] or 0
        self.take(views, "views", chosen, top - places)
        views = [entry for entry in views if entry[0] not in chosen]
        self.take(similar, "similar", chosen, top - places)
        before = len(chosen)
        unlisted = [entry for entry in similar if self.product(entry[0]) not in listed]
        self.take(unlisted, "similar", chosen, min(top, before + places))
        explored = list(chosen)[before:]
        self.take(views, "views", chosen, top)
        self.take(similar, "similar", chosen, top)
        is_known = item in {"", *self.catalog, *self.variants} or self.product(item) in self.viewed
        if self.options["backfill"] and is_known:
            popular = [
                (related, None)
                for product in self.popular
                if (related := self.variant(item, product))
            ]
            category = self.options["category"]
            own = [
                entry
                for entry in popular
                if self.value(entry[0], category) == self.own_value(item, category) != ""
            ]
            self.take(own + popular, "popular", chosen, top)
        order = sorted(list(chosen)[len(pins) :], key=explored.__contains__)
        for rank, related in pins.items():
            order.insert(rank - 1, related)
        return [(item, rank, related, *chosen[related]) for rank, related in enumerate(order, 1)]

    def rows(self, top):
        """Item, rank, related, score and source."""
        pinned = [pin[0] for pin in self.options["pin"]]
        items = sorted({"", *self.views, *self.catalog, *self.variants, *pinned})
        listed = {
            self.product(related)
            for item in (items if self.options["explore"] else ())
            for related, _ in self.from_views(item, top)
        }
        return [row for item in items for row in self.list_of(item, top, listed)]


def significant(score):
    return float(f"{score:.11g}")
