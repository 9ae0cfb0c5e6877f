"""From `[NAME=]SOURCE` to the sources that a server holds."""

import os
import re
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from functools import partial
from pathlib import PurePath
from typing import Any, Protocol

from footfall.errors import DataError, UsageError, excerpt
from footfall.filesystems import locate
from footfall.manifest import find_manifest
from footfall.options.declare import Settings
from footfall.options.index import SearchOptions
from footfall.options.serve import ServeOptions, StockOptions
from footfall.site.lookup.job import hold
from footfall.site.lookup.merging import NumberedLists
from footfall.site.lookup.sources import HeldLists, LiveLists
from footfall.site.published import NothingPublished, absent_file, is_site_url
from footfall.site.serve.stock import Stock, read_stock
from footfall.site.serve.watching import LOGGER, Watched, WatchedDatabase, WatchedFiles

_SAMPLED_IDS = 200


class Searchable(Protocol):
    """An index. It is a job's, so it is handed in from above."""

    kept: list[str]

    def take_warnings(self) -> list[str]: ...

    def sample_ids(self, count: int) -> list[str]: ...

    def search(
        self, text: str, options: SearchOptions, hidden: Container[str]
    ) -> list[dict[str, Any]]: ...


OpenIndex = Callable[[str, str], Searchable]


class Sources:
    def __init__(self, given: Sequence[Any], settings: Settings, open_index: OpenIndex) -> None:
        self.lists: dict[str, WatchedFiles[HeldLists] | WatchedDatabase] = {}
        self.indexes: dict[str, WatchedFiles[Searchable]] = {}
        self._warned: set[str] = set()
        for name, source in map(_named, given):
            self._add(name, source, settings, open_index)
        if self.lists:
            NumberedLists.of({}).merged([], 1)  # So that no request waits for the compiled code.
        self.all: list[Watched[Any]] = [*self.lists.values(), *self.indexes.values()]
        options = settings[StockOptions]
        if options.catalog is None and options != StockOptions():
            raise UsageError(
                "--only, --show, --parent and --catalog-key need a catalogue.",
                "Give --catalog FILE.",
            )
        self._catalogue = None
        if options.catalog is not None:
            read = partial(self._read_stock, settings)
            self._catalogue = WatchedFiles("catalogue", "catalogue", options.catalog, read)
            self.all.append(self._catalogue)

    @property
    def stock(self) -> Stock:
        return self._catalogue.current if self._catalogue else _NO_STOCK

    def warn(self, warnings: Sequence[str]) -> None:
        """Once, however often the source is read."""
        for warning in warnings:
            if warning not in self._warned:
                self._warned.add(warning)
                LOGGER.warning("%s", warning)

    def doubt_ids(self) -> None:
        """Warn of a catalogue with other ids. No error, since an index may be mostly help pages."""
        if not self._catalogue:
            return
        affected = self.lists if self.stock.only is None else self.lists | self.indexes
        for name, source in affected.items():
            sample = source.current.sample_ids(_SAMPLED_IDS)
            if 2 * len(lacking := list(filter(self.stock.lacks, sample))) > len(sample):
                LOGGER.warning(
                    "--catalog lacks most ids that %s gives, such as %s. Check that --catalog-key, "
                    "or else --parent, names their column.",
                    name,
                    excerpt(lacking[0]),
                )

    def _add(
        self, given: str | None, source: Any, settings: Settings, open_index: OpenIndex
    ) -> None:
        table, is_path = (
            settings[ServeOptions].name,
            isinstance(source, str) and not is_site_url(source),
        )
        name = given or (re.sub(r"[^\w-]", "_", PurePath(source).stem) if is_path else "") or table
        if name in self.lists or name in self.indexes:
            raise UsageError(f"Two sources are called {name}.", "Name each, as in NAME=SOURCE.")
        if is_site_url(source):
            self.lists[name] = WatchedDatabase(name, _live(source, name, table, settings))
        elif is_path and _is_index(source):
            self.indexes[name] = WatchedFiles(
                name, "index", source, partial(open_index, name, source)
            )
            self.warn(self.indexes[name].current.take_warnings())
        else:
            self.lists[name] = WatchedFiles(name, "lists", source, partial(_hold, source, settings))

    def _read_stock(self, settings: Settings) -> Stock:
        stock = read_stock(settings)
        for name, source in self.lists.items():
            if not isinstance(held := source.current, HeldLists):
                continue
            # Parents have lists too, and their ids would match under any key.
            ids = held.lists.related_ids() if stock.products else held.lists.ids
            if all(map(stock.lacks, ids)):
                raise DataError(
                    f"--catalog has none of the items of {name}.",
                    "Its first column, or --catalog-key, must hold the same ids.",
                )
        self.warn(stock.warnings)
        return stock


_NO_STOCK = Stock()


def _named(given: Any) -> tuple[str | None, Any]:
    if not isinstance(given, str):
        return None, os.fspath(given) if isinstance(given, os.PathLike) else given
    found = re.fullmatch(r"(?s)([\w-]+)=(.+)", given)
    # A folder may be called day=2026-06-30.
    return (found[1], found[2]) if found and not os.path.lexists(given) else (None, given)


def _is_index(path: str) -> bool:
    manifest = find_manifest(locate(path))
    return manifest is not None and manifest.get("command") == "index"


def _live(url: str, name: str, table: str, settings: Settings) -> LiveLists:
    """Lists that are published under the source's own name come first, unless --name is typed."""
    if name != table and "name" not in settings.typed and not absent_file(url):
        with suppress(NothingPublished):
            return LiveLists(url, name)
        LOGGER.warning("Nothing is published as %s, so it gives the lists %s.", name, table)
    return LiveLists(url, table)


def _hold(result: Any, settings: Settings) -> HeldLists:
    if not (held := hold(result, settings)).lists.ids:
        raise DataError("The result holds no lists.", "Check the run that made it.")
    return held
