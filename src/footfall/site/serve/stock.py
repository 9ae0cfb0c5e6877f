"""What the catalogue says of the items in an answer."""

from collections import defaultdict
from collections.abc import Container, Iterable
from typing import NamedTuple

from footfall.lists.catalogue import Catalogue
from footfall.options.declare import Call, Settings
from footfall.options.scoring import CatalogOptions
from footfall.options.serve import StockOptions
from footfall.reading.columns import added_name
from footfall.run import running


class Stock(NamedTuple):
    only: Container[str] | None = None
    """The items that pass --only, if that is given."""
    hidden: Container[str] = frozenset()
    """Those of the catalogue that do not, and the parents of which no variant does."""
    columns: tuple[str, ...] = ()
    values: dict[str, tuple[str, ...]] = {}  # noqa: RUF012
    """Of the --show columns, by item."""
    products: dict[str, tuple[str, ...]] = {}  # noqa: RUF012
    """With --parent, all ids of a product, by each of them."""
    warnings: tuple[str, ...] = ()

    def lacks(self, item: str) -> bool:
        """False where neither --only nor --show looks an item up."""
        known = self.values if self.only is None else self.only
        return bool(known) and item not in known and item not in self.hidden

    def with_variants(self, items: Iterable[str]) -> list[str]:
        return list({member for item in items for member in self.products.get(item, (item,))})


def read_stock(settings: Settings) -> Stock:
    options = settings[StockOptions]
    shown = [column for column in dict.fromkeys(options.show) if column]
    rules = CatalogOptions(options.catalog, options.catalog_key, options.only)
    with running(Call(settings, [])) as this:
        catalogue = Catalogue(this, rules, [*shown, *filter(None, [options.parent])])
    ids, passes, columns, warnings = catalogue.for_display()
    items, hidden = ids.to_pylist(), frozenset(ids.filter(~passes).to_pylist())
    variants = _by_parent(items, columns.pop().to_pylist()) if options.parent else {}
    hidden |= {parent for parent, own in variants.items() if hidden.issuperset(own)}
    products = ((parent, *own) for parent, own in variants.items())
    values = zip(*(column.to_pylist() for column in columns), strict=True)
    return Stock(
        frozenset(items).union(variants) - hidden if options.only else None,
        hidden,
        tuple(added_name(column, ["id", "score"]) for column in shown),
        dict(zip(items, values, strict=False)),
        {member: product for product in products for member in product},
        tuple(warnings),
    )


def _by_parent(items: list[str], parents: list[str]) -> dict[str, list[str]]:
    variants = defaultdict(list)
    for item, parent in zip(items, parents, strict=True):
        if parent:
            variants[parent].append(item)
    return variants
