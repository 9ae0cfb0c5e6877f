"""An index that is open. It reads only the row groups that it is asked about."""

import threading
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property, partial
from itertools import accumulate
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from footfall.arrays.buffers import Numbers, text_buffers
from footfall.errors import DataError, RunError, UsageError
from footfall.filesystems import Location
from footfall.jobs.index.layout import (
    DOCUMENTS,
    FORMS,
    KEPT,
    MANIFEST_KEY,
    SPELLINGS,
    TEXTS,
    VERSION,
    WORDS,
)
from footfall.jobs.index.parts import IndexPart, naming_failures
from footfall.jobs.index.recent import Recent
from footfall.jobs.index.sorted_texts import getter, rows_of
from footfall.jobs.index.stemmers import check_stemmer, doubts_about_stemmer
from footfall.jobs.index.texts import StoredTexts
from footfall.manifest import read_manifest
from footfall.text.analyzers import Analyzer

T = TypeVar("T")

REMEMBERED_BYTES = 128 * 2**20
_NONE = np.zeros(0, np.int32)


class StoredIndex:
    """Threads may share it. In another process it opens itself again."""

    def __init__(
        self, name: str, location: Location, expected: Any = None, loads: bool = False
    ) -> None:
        """If it `loads`, it checks its files whole, and never goes back to them."""
        self.name, self.location = name, location
        with naming_failures(name, location):
            manifest = self._manifest = self._read_manifest()
            self._files: dict[str, list[IndexPart]] = {folder: [] for folder in (*FORMS, KEPT)}
            for file in manifest["files"]:
                if (folder := file["path"].split("/")[-2]) in self._files:
                    self._files[folder].append(IndexPart(name, location, file, loads))
            if (expected or manifest) != manifest or read_manifest(location) != manifest:
                raise RunError(f"{name} was replaced while it was being opened. Try again.")
        own = manifest[MANIFEST_KEY]
        self.analyzer = Analyzer(own["analyzer"], own.get("fold_accents", False))
        self.documents: int = own["documents"]
        self.mean_length: float = own["words"] / self.documents
        self.first_words: list[str] = own["first_words"]
        """Of each file of words."""
        self.weights: list[float] = own.get("weights", [])
        self.slots = len(self.weights) or 1
        """The numbers that a document takes in the lists: with weights, one for each field."""
        self.searches_ids: bool = own.get("searches_ids", False)
        self.kept: list[str] = own.get("kept", [])
        self.decimal: str | None = own.get("decimal")
        self.has_spellings = bool(self._files[SPELLINGS])
        self.spellings = sum(file.rows for file in self._files[SPELLINGS])
        self.is_of_rows = bool(manifest["columns"])
        self._has_titles = "title" in manifest["columns"] or not self.is_of_rows
        self._first_numbers = list(
            accumulate((file.rows for file in self._files[TEXTS]), initial=0)
        )
        self.recent = Recent(REMEMBERED_BYTES)
        self._derived: dict[Hashable, Any] = {}
        self._deriving = threading.RLock()
        self._warnings: list[str] = []
        if own.get("stemmers"):
            check_stemmer(self, own["stemmers"])
        elif self.analyzer.stems and not expected:
            self._warnings = doubts_about_stemmer(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, self.location, self._manifest)

    def warn(self, warning: str) -> None:
        with self._deriving:
            self._warnings.append(warning)

    def take_warnings(self) -> list[str]:
        """Each is given once."""
        if not self._warnings:
            return []
        with self._deriving:
            taken, self._warnings = self._warnings, []
        return taken

    def derived(self, make: Callable[..., T], *arguments: Hashable) -> T:
        """`make(self, *arguments)`, made at its first use and held while the index is open."""
        if (key := (make, arguments)) not in self._derived:
            with self._deriving:
                if key not in self._derived:
                    self._derived[key] = make(self, *arguments)
        return self._derived[key]

    def postings(self, word: str, remembers: bool = True) -> list[Numbers]:
        """A word's `documents`, `counts` and `in_title`.

        It `remembers` the row group, for the word's neighbours and for later phrases.
        """
        if self._has_titles and not self.weights:
            return self._lists(word, ("documents", "counts", "in_title"), remembers)
        return [*self._lists(word, ("documents", "counts"), remembers), _NONE]

    def positions(self, word: str) -> Numbers:
        return self._lists(word, ("positions",), True)[0]

    def all_lists(self, part: int) -> Iterator[pa.Table]:
        """The row groups of one file of words."""
        file, names = self._files[WORDS][part], ["word", "documents", "counts"]
        return (pa.table(file.read(group, names), names) for group in file.groups)

    def column(self, folder: str, name: str) -> pa.ChunkedArray:
        """From all the files of a folder."""
        return pa.concat_tables(file.read_all([name]) for file in self._files[folder])[0]

    @cached_property
    def lengths(self) -> Numbers:
        """The words in each slot."""
        if self.weights:
            return self.column(DOCUMENTS, "field_lengths").combine_chunks().flatten().to_numpy()
        return self.column(DOCUMENTS, "length").to_numpy()

    @cached_property
    def all_ids(self) -> pa.Array:
        # Together they may pass the 2 GB of a `string`.
        return self.column(DOCUMENTS, "document").cast(pa.large_string()).combine_chunks()

    def values(self, folder: str, name: str, numbers: Sequence[int]) -> list[str]:
        """The ids, or a kept column, of a few documents."""
        found = []
        for number in numbers:
            part = bisect_right(self._first_numbers, number) - 1
            value_in = self.derived(StoredIndex._column_of_part, folder, name, part)
            found.append(value_in(number - self._first_numbers[part]).decode())
        return found

    def title_and_text(self, number: int) -> tuple[str, bytes]:
        part = bisect_right(self._first_numbers, number) - 1
        texts = self.derived(StoredIndex._texts_of_part, part)
        title, text = texts.title_and_text(number - self._first_numbers[part])
        return title.decode(errors="replace"), text

    def _texts_of_part(self, part: int) -> StoredTexts:
        return StoredTexts(self._files[TEXTS][part], self._files[DOCUMENTS][part])

    def _column_of_part(self, folder: str, name: str, part: int) -> Callable[[int], bytes]:
        return getter(*text_buffers(self._files[folder][part].read_all([name])[0].combine_chunks()))

    def _lists(self, word: str, names: tuple[str, ...], remembers: bool) -> list[Numbers]:
        """Each is joined from all the rows of the word."""
        found = []
        part = bisect_right(self.first_words, word) - 1
        for group in self._files[WORDS][part].groups_of(word) if part >= 0 else ():
            read = partial(self._read, part, group, names)
            arrays = self.recent.get((part, group, names), read) if remembers else read()
            if rows := rows_of(word, *arrays[:2]):
                lists = zip(arrays[2::2], arrays[3::2], strict=True)
                found.append([values[ends[rows.start] : ends[rows.stop]] for ends, values in lists])
        # A copy, so that whoever holds on to it does not hold the whole group.
        joined = [np.concatenate(pieces) for pieces in zip(*found, strict=True)]
        return joined or [_NONE] * len(names)

    def _read(self, part: int, group: int, names: Sequence[str]) -> list[Numbers]:
        """The offsets and the values of the words in a row group, and then those of each list."""
        words, *columns = self._files[WORDS][part].read(group, ["word", *names])
        lists = (array for column in columns for array in (column.offsets, column.values))
        return [*text_buffers(words), *(array.to_numpy() for array in lists)]

    def _read_manifest(self) -> dict[str, Any]:
        found = self.location.find()
        manifest = read_manifest(self.location) if found and found.is_folder else None
        if not manifest or MANIFEST_KEY not in manifest:
            problem = "is not an index" if found else "does not exist"
            raise UsageError(
                f"{self.name} {problem}. Give a folder that footfall index -o FOLDER wrote."
            )
        if manifest[MANIFEST_KEY]["version"] > VERSION:
            raise DataError(
                f"{self.name} was built by Footfall {manifest['footfall_version']}, in a newer "
                "format. Upgrade Footfall, or build the index again."
            )
        return manifest
