"""The options of related and serve."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from footfall.options import values
from footfall.options.common import (
    LookupKeywords,
    LookupOptions,
    OutputOptions,
    Path,
    RunKeywords,
    RunOptions,
)
from footfall.options.declare import Argument, Command, Group, option
from footfall.options.publish import SiteOptions, age

TOKEN_VARIABLE = "FOOTFALL_TOKEN"


def _port(value: Any) -> int:
    if not re.fullmatch("[0-9]{1,5}", str(value)) or int(value) > 65_535:
        raise ValueError("a number up to 65535")
    return int(value)


def _origin(value: Any) -> str:
    """As a browser sends it."""
    origin = values.text(value).lower().removesuffix("/")
    if not re.fullmatch(r"https?://[^/?#@*\s]+|null|\*", origin):
        raise ValueError("a site without a path, such as https://shop.example")
    return origin.removesuffix(":443" if origin.startswith("https") else ":80")


@dataclass(frozen=True)
class RelatedOptions(SiteOptions):
    title = "looking up"

    top: int = option("N", "items to give (default: 10)", values.count, default=10, short="-n")
    recent: bool = option(
        None,
        "the items are a visitor's views, oldest first, and each counts 0.4 times as much as the "
        "next",
        values.switch,
        default=False,
    )
    without: tuple[str, ...] = option(
        "ITEM", "leave this item out; repeatable", default=(), repeatable=True
    )


class RelatedKeywords(RunKeywords, total=False):
    name: str
    top: int
    n: int
    recent: bool
    without: str | int | Sequence[str | int]
    format: str | None
    overwrite: bool
    rejected: Path | None
    summary: Path | None


@dataclass(frozen=True)
class ServeOptions(SiteOptions):
    title = f"serving (with {TOKEN_VARIABLE} set, every route but /health needs that bearer token)"

    host: str = option("ADDRESS", "where to listen (default: 127.0.0.1)", default="127.0.0.1")
    port: int = option("N", "the port, or 0 for any free one (default: 8000)", _port, default=8000)
    workers: int = option(
        "N",
        "processes, each with its own copy of the sources (default: 1)",
        values.count,
        default=1,
    )
    max_age: str | None = option("AGE", "/health fails when a source is older, such as 2d", age)
    allow_origin: tuple[str, ...] = option(
        "URL",
        "let this site's pages call the server; repeatable",
        _origin,
        default=(),
        repeatable=True,
    )


@dataclass(frozen=True)
class StockOptions(Group):
    title = "the catalogue"

    catalog: Any = option("FILE", "the items' columns; changes are taken up", values.path_or_table)
    catalog_key: str | None = option("COL", "its column that holds the item (default: the first)")
    only: tuple[str, ...] = option(
        "COL=VALUE",
        "give only such items; takes the operators of --where; repeatable",
        default=(),
        repeatable=True,
    )
    parent: str | None = option("COL", "items with one value are variants of one product")
    show: tuple[str, ...] = option(
        "COL", "a column to give with each related item; repeatable", default=(), repeatable=True
    )


class ServeKeywords(RunKeywords, LookupKeywords, total=False):
    name: str
    host: str
    port: int
    workers: int
    max_age: str | None
    allow_origin: str | Sequence[str]
    catalog: Any
    catalog_key: str | int | None
    only: str | Sequence[str]
    parent: str | int | None
    show: str | int | Sequence[str | int]


RELATED = Command(
    name="related",
    purpose="What to show beside an item, a cart or a visitor's last views.",
    examples=(
        "footfall related lists/ tent stove -n 5",
        "footfall related redis://localhost tent stove lamp --recent --without mat",
    ),
    groups=(RelatedOptions, OutputOptions, RunOptions),
    entry="site.lookup.job:run",
    arguments=(
        Argument("SOURCE", "a result, or the URL of published lists"),
        Argument("ITEM", "the items whose lists are merged", "+"),
    ),
    inherits=("publish",),
)

SERVE = Command(
    name="serve",
    purpose="Answer related and search over HTTP.",
    examples=(
        "footfall serve lists/",
        "footfall serve redis://localhost shop-index --catalog products.csv --only in_stock=yes",
        "footfall serve viewed=lists/ bought=baskets/ --catalog products.csv --show price",
    ),
    groups=(ServeOptions, StockOptions, LookupOptions, RunOptions),
    entry="api.serve:run_server",
    arguments=(
        Argument(
            "SOURCE",
            "results, URLs of published lists and indexes, each perhaps as NAME=SOURCE",
            "+",
        ),
    ),
    inherits=("publish",),
)
