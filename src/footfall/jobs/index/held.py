"""An index for a server: checked whole and in memory, so that its files may change in any way."""

from collections.abc import Container
from dataclasses import replace
from typing import Any

from footfall.filesystems import locate
from footfall.jobs.index.hits import Hits, Searcher
from footfall.jobs.index.layout import DOCUMENTS
from footfall.jobs.index.stored import StoredIndex
from footfall.options.index import SearchOptions


class HeldIndex:
    def __init__(self, name: str, path: str) -> None:
        """Errors call it `name`, since visitors may read them."""
        self._stored = StoredIndex(name, locate(path), loads=True)
        self.kept, self.take_warnings = self._stored.kept, self._stored.take_warnings

    def sample_ids(self, count: int) -> list[str]:
        """No ids of files, which no catalogue is expected to have."""
        ids = self._stored.all_ids[: None if self._stored.is_of_rows else 0]
        return list(ids[:: 1 + len(ids) // count].to_pylist())

    def search(
        self, text: str, options: SearchOptions, hidden: Container[str]
    ) -> list[dict[str, Any]]:
        """The `hidden` documents take no places."""
        top = options.top
        while True:
            searcher = Searcher(self._stored, replace(options, top=top))
            numbers, scores, words = searcher.find(text)
            ids = self._stored.values(DOCUMENTS, "document", numbers.tolist())
            shown = [place for place, name in enumerate(ids) if name not in hidden][: options.top]
            if len(shown) == options.top or len(ids) < top:
                return searcher.shown(Hits(numbers[shown], scores[shown], words)).to_pylist()
            top *= 4
