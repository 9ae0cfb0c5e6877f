"""Reading what the rules need of the catalogue, and matching it with the numbered items."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from footfall.arrays.buffers import Mask, Numbers, to_mask
from footfall.arrays.ragged import Ragged
from footfall.arrays.texts import is_empty
from footfall.arrays.vocabulary import Vocabulary
from footfall.engines.protocol import Output, Parcel
from footfall.errors import DataError, UsageError, counted, excerpt
from footfall.lists.effects import Blocks, Effect, Factors, Quota
from footfall.lists.pairs import PairFile
from footfall.lists.rules import RULES, Only, Rule, Same, Shown, nothing_passes
from footfall.lists.ruleset import Rules
from footfall.lists.similar import Words
from footfall.options.declare import flag
from footfall.options.scoring import CatalogOptions
from footfall.reading.columns import Column
from footfall.reading.reader import Wanted
from footfall.reading.rows import Rows
from footfall.run import Run

_NO_IDS = pa.array([], pa.string())
# Every shop has views of products that it has since removed. Past this share, something is wrong.
_USUAL_SHARE_OF_STRANGERS = 0.05


def deciding_rows(numbers: Numbers, is_blank: Mask) -> Numbers:
    """For each row, its item's first that has a value, or else its first."""
    order = np.argsort(is_blank, kind="stable")
    _, firsts = np.unique(numbers[order], return_index=True)
    return order[firsts][numbers]


class Catalogue:
    def __init__(
        self,
        this: Run,
        options: CatalogOptions | None = None,
        shown: Sequence[str] = (),
        groups: str | None = None,
    ) -> None:
        """Its options are the call's, unless given.

        The `shown` columns are for `for_display`. It may lack `groups`, a column for `groups_of`.
        """
        self._options = options = options or this.settings[CatalogOptions]
        self._shown = list(map(Shown, shown))
        if options.explore and not options.similar_by:
            raise UsageError("--explore shows similar items.", "Give --similar-by COL too.")
        self._rules = [
            (f"{flag(keyword)} {rule.typed}", rule)
            for keyword, kind in RULES.items()
            for rule in map(kind, getattr(options, keyword))
        ]
        self._console = this.console
        self._category, self._parent = (
            Same(column) if column else None for column in (options.category, options.parent)
        )
        self._ids, self._values, self._warnings = _NO_IDS, dict[Rule, pa.Array](), list[str]()
        columns = (*RULES, "category", "parent", "similar_by", "catalog_key")
        if options.catalog is not None:
            self._load(this, groups)
        elif given := list(filter(vars(options).get, columns)):
            raise UsageError(f"{flag(given[0])} needs the items' columns.", "Give --catalog FILE.")
        self.pins = PairFile(this, options.pin, "--pin")
        self._blocks = PairFile(this, options.block, "--block")

    @property
    def has_groups(self) -> bool:
        return self._category is not None

    def groups_of(self, items: Vocabulary) -> pa.Array:
        assert self._category
        return (
            self._values[self._category].take(pc.index_in(items.texts(), self._ids)).fill_null("")
        )

    def unviewed_items(self, with_fallback: bool) -> pa.Array:
        """Those that need a number even if nobody viewed them."""
        options = self._options
        is_needed = with_fallback or options.parent or options.similar_by or self._blocks.rows
        ids = [self.pins.ids(), self._ids if is_needed or self.pins.rows else _NO_IDS]
        if self._parent:
            ids.append(
                pc.unique((parents := self._values[self._parent]).filter(~is_empty(parents)))
            )
        return pa.concat_arrays([*ids, pa.array([""] * with_fallback, pa.string())])

    def rules(
        self,
        items: Vocabulary,
        is_viewed: Mask,
        warnings: list[str],
        count_newest: Callable[[], Numbers] | None = None,
    ) -> Rules:
        """For the viewed items and `unviewed_items`. The pins' warnings come after `Rules.on`.

        With `count_newest`, items that it lacks are no warning unless people still view them.
        """
        numbers, rows = items.find(self._ids), np.full(len(items), -1, np.int32)
        rows[numbers[numbers >= 0]] = np.flatnonzero(numbers >= 0)
        is_catalogued, places = rows >= 0, pa.array(rows, mask=rows < 0)
        values = {rule: column.take(places) for rule, column in self._values.items()}
        effects = [(typed, rule.effect(values[rule])) for typed, rule in self._rules]
        rules = Rules(is_catalogued, explored_places=self._options.explore or 0)
        products, is_known = np.arange(len(items), dtype=np.int32), is_catalogued
        if self._parent:
            products, is_shown = _products(items, values[self._parent].fill_null(""))
            rules, is_known = (
                replace(rules, products=products, is_shown=is_shown),
                is_known | ~is_shown,
            )
        if self._category:
            rules = replace(rules, categories=self._category.effect(values[self._category]).groups)
        if self._options.similar_by:
            rules = replace(rules, words=Words.of(self._texts, products[numbers], len(items)))
        if self._options.catalog is not None:
            warnings += self._warnings + self._strangers(items, is_viewed, is_known, count_newest)
        effects += self._blocking(items, is_known | is_viewed, products)
        warnings += self._blocks.warnings()
        # A quota removes only what nothing else does.
        effects.sort(key=lambda entry: isinstance(entry[1], Quota))
        pins = self.pins.numbered(items, is_known | is_viewed, products)
        return replace(rules, effects=effects, pins=pins)

    def for_display(self) -> tuple[pa.Array, Mask, list[pa.Array], list[str]]:
        """Each row's item, whether it passes --only, and its shown columns. Then the warnings."""
        passes = np.ones(len(self._ids), np.bool_)
        for _, rule in self._rules:
            if type(rule) is Only:
                passes &= to_mask(self._values[rule])
        return self._ids, passes, [self._values[rule] for rule in self._shown], self._warnings

    def _load(self, this: Run, groups: str | None) -> None:
        options, lookup = self._options, this.lookup(self._options.catalog, "--catalog")
        if groups:
            with suppress(UsageError):  # In JSON or a feed, only the rows tell that it has none.
                lookup.load([groups])
                self._category = Same(groups)
        rules = [rule for _, rule in self._rules] + [*filter(None, [self._category, self._parent])]
        rules += self._shown
        with lookup.naming_flag():
            key = options.catalog_key or "1"
            names = [key, *options.similar_by, *(rule.column for rule in rules)]
            plan = lookup.reader.plan({name: Wanted(name) for name in names})
            texts = [plan.columns[name] for name in options.similar_by]
            columns = [(rule, plan.columns[rule.column]) for rule in rules]
            work = partial(_read, plan.columns[key], texts, columns)
            read = plan.read("reading --catalog", work, ids=plan.columns[key])
            table = pa.concat_batches(list(read.finished.parcels().batches()))
        self._warnings += [f"--catalog: {text}" for text in read.account.warnings]
        self._ids, self._texts, *read_values = table.columns
        numbers = Vocabulary().add(self._ids)
        found = {
            rule: self._agreed(rule, values, to_mask(blank), numbers)
            for rule, values, blank in zip(rules, read_values[::2], read_values[1::2], strict=True)
        }
        parent_rows = pa.nulls(len(self._ids), pa.int32())
        if self._parent:
            parent_rows = pc.index_in(found[self._parent][0], self._ids)
        has_parent_row = to_mask(parent_rows.is_valid())
        for rule, (values, is_blank) in found.items():
            if (inherits := is_blank & has_parent_row).any():
                values = pc.if_else(inherits, values.take(parent_rows), values)
            self._values[rule] = values
            self._warnings += [text for text in rule.warnings(values) if text not in self._warnings]
        filters = [self._values[rule] for rule in rules if type(rule) is Only]
        if filters and not reduce(pc.and_, filters).true_count:
            remedy = "For one value or another, give a pattern: --only 'COL~^(a|b)$'."
            raise nothing_passes(" and ".join(options.only), remedy)

    def _agreed(
        self, rule: Rule, values: pa.Array, is_blank: Mask, numbers: Numbers
    ) -> tuple[pa.Array, Mask]:
        """For each row, its item's value and whether that is empty. An empty one yields."""
        if numbers.max() + 1 == len(numbers):
            return values, is_blank
        agreed = values.take(rows := deciding_rows(numbers, is_blank))
        for row in np.flatnonzero(to_mask(pc.not_equal(values, agreed)) & ~is_blank)[:1]:
            raise DataError(
                f"--catalog has several rows for {excerpt(self._ids[row].as_py())} that disagree "
                f"on {rule.typed}.",
                "Its first column, or --catalog-key, must be the item, with one value for each.",
            )
        return agreed, is_blank[rows]

    def _strangers(
        self,
        items: Vocabulary,
        is_viewed: Mask,
        is_known: Mask,
        count_newest: Callable[[], Numbers] | None,
    ) -> list[str]:
        if not len(strangers := np.flatnonzero(is_viewed & ~is_known)):
            return []
        views = count_newest() if count_newest else is_viewed
        example = excerpt(items.texts()[strangers[views[strangers].argmax()]].as_py())
        if len(strangers) == is_viewed.sum():
            raise DataError(
                f"No viewed item is in the catalogue: the log has {example} and the catalogue "
                f"{excerpt(self._ids[0].as_py())}.",
                "Its first column must hold the same ids, or name that column with --catalog-key.",
            )
        text = f"The catalogue lacks {counted(len(strangers), 'viewed item')}, such as {example}"
        share = views[strangers].sum() / views.sum()
        text += f", with {share:.0%} of the newest views" * bool(count_newest)
        text += ". --only and --same keep such items out of all lists."
        if count_newest and share <= _USUAL_SHARE_OF_STRANGERS:
            self._console.say(text)
            return []
        return [text]

    def _blocking(
        self, items: Vocabulary, is_known: Mask, products: Numbers
    ) -> list[tuple[str, Effect]]:
        """A parent's id blocks all of its variants."""
        if not (pairs := self._blocks.numbered(items, is_known, products)):
            return []
        members = Ragged.of(products, np.arange(len(items)), len(items))
        blocked = {
            (product, item)
            for product, related, _ in pairs
            for item in members.at(related).tolist() or [related]
        }
        owners, related = np.array(sorted(blocked)).T
        factors = np.ones(len(items), np.bool_)
        factors[related[owners < 0]] = False
        by_product = Ragged.of(owners[owners >= 0], related[owners >= 0], len(items))
        return [("--block", Factors(factors)), ("--block", Blocks(by_product, products))]


def _products(items: Vocabulary, parents: pa.Array) -> tuple[Numbers, Mask]:
    """Each item's product, and whether a list may show the item: a parent's id is no variant."""
    is_variant, own = ~is_empty(parents), np.arange(len(items), dtype=np.int32)
    products = np.where(is_variant, items.find(parents), own)
    for item in np.flatnonzero(products[products] != products)[:1]:
        child, parent = (
            excerpt(items.texts()[number].as_py()) for number in (item, products[item])
        )
        raise DataError(
            f"In the catalogue, {parent} is the parent of {child} and a variant of another.",
            "Give --parent a column whose values are not the ids of variants.",
        )
    is_parent = np.zeros(len(items), np.bool_)
    is_parent[products[is_variant]] = True
    return products, is_variant | ~is_parent


def _read(
    key: Column, texts: list[Column], rules: list[tuple[Rule, Column]], batches: Iterator[Rows]
) -> Output:
    for rows in batches:
        rows.skip_empty(key, "no item")
        text = pc.binary_join_element_wise(pa.repeat("", len(rows)), *map(rows.text, texts), " ")
        for column in (*texts, *(column for _, column in rules)):
            rows.watch_gaps(column)
        found = [rows.text(key), text]
        for rule, column in rules:
            found += [rule.read(rows, column), pa.array(is_empty(rows.text(column)))]
        yield Parcel(
            pa.record_batch(list(map(rows.keep, found)), list(map(str, range(len(found)))))
        )
