"""What the catalogue says of the items in an answer."""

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
    """Those of the catalogue that do not."""
    columns: tuple[str, ...] = ()
    values: dict[str, tuple[str, ...]] = {}  # noqa: RUF012
    """Of the --show columns, by item."""
    warnings: tuple[str, ...] = ()

    def lacks_all(self, items: Iterable[str]) -> bool:
        """False where neither --only nor --show looks an item up."""
        known = self.values if self.only is None else self.only
        return bool(known) and not any(item in known or item in self.hidden for item in items)


def read_stock(settings: Settings) -> Stock:
    options = settings[StockOptions]
    shown = [column for column in dict.fromkeys(options.show) if column]
    rules = CatalogOptions(options.catalog, options.catalog_key, options.only)
    with running(Call(settings, [])) as this:
        catalogue = Catalogue(this, rules, shown)
    ids, passes, columns, warnings = catalogue.for_display()
    items, hidden = ids.to_pylist(), frozenset(ids.filter(~passes).to_pylist())
    values = zip(*(column.to_pylist() for column in columns), strict=True)
    return Stock(
        frozenset(items) - hidden if options.only else None,
        hidden,
        tuple(added_name(column, ["id", "score"]) for column in shown),
        dict(zip(items, values, strict=False)),
        tuple(warnings),
    )
