"""What the catalogue says of the items in an answer."""

from collections.abc import Container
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
    products: dict[str, str] = {}  # noqa: RUF012
    """With --parent, each id's product: its parent, or else itself."""
    warnings: tuple[str, ...] = ()

    def lacks(self, item: str) -> bool:
        """False where no option looks an item up."""
        known = self.products or (self.values if self.only is None else self.only)
        return bool(known) and item not in known and item not in self.hidden


def read_stock(settings: Settings) -> Stock:
    options = settings[StockOptions]
    shown = [column for column in dict.fromkeys(options.show) if column]
    rules = CatalogOptions(
        options.catalog, options.catalog_key, options.only, parent=options.parent
    )
    with running(Call(settings, [])) as this:
        catalogue = Catalogue(this, rules, [*shown, *filter(None, [options.parent])])
    ids, passes, columns, warnings = catalogue.for_display()
    items, hidden = ids.to_pylist(), frozenset(ids.filter(~passes).to_pylist())
    products: dict[str, str] = {}
    if options.parent:
        parents = dict(zip(items, columns.pop().to_pylist(), strict=True))
        # Its variants alone decide, since a parent's own row often has no stock.
        on_offer = {parent for item, parent in parents.items() if item not in hidden} - {""}
        every = set(parents.values()) - {""}
        hidden = (hidden | every) - on_offer
        products = {parent: parent for parent in every}
        products |= {item: parent or item for item, parent in parents.items()}
    values = zip(*(column.to_pylist() for column in columns), strict=True)
    return Stock(
        frozenset(products or items) - hidden if options.only else None,
        hidden,
        tuple(added_name(column, ["id", "score"]) for column in shown),
        dict(zip(items, values, strict=False)),
        products,
        tuple(warnings),
    )
