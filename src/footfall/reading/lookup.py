"""A second input that a job looks things up in: a catalogue, a knowledge base or a prefix map."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa

from footfall.engines.protocol import Engine, Output, Parcel
from footfall.errors import FootfallError
from footfall.options.common import InputOptions, LookupOptions
from footfall.options.values import limit
from footfall.reading.columns import Column
from footfall.reading.reader import Reader, Wanted
from footfall.reading.rows import Rows


@dataclass(frozen=True)
class LookupInput(InputOptions):
    def advice(self, keyword: str, text: str, otherwise: str = "") -> str:
        own = f"lookup_{keyword.removeprefix('input_')}"
        return super().advice(own, text) if hasattr(LookupOptions, own) else otherwise


class Lookup:
    """No row of it may be unreadable, since that would change the result for other rows."""

    def __init__(
        self,
        source: Any,
        flag: str,
        has_header: bool | None,
        options: LookupOptions,
        engine: Engine,
        kind: Callable[..., LookupInput] = LookupInput,
    ) -> None:
        self._flag = flag
        self.warnings: list[str] = []
        """From `load`."""
        given = kind(
            input_format=options.lookup_format,
            sep=options.lookup_sep,
            encoding=options.lookup_encoding,
            sheet=options.lookup_sheet,
            decimal=options.lookup_decimal,
            table=options.lookup_table,
            query=options.lookup_query,
            fill_down=options.lookup_fill_down,
            header=has_header,
            max_rejected=limit(0),
        )
        with self.naming_flag():
            self.reader = Reader([source], given, engine)

    @contextmanager
    def naming_flag(self) -> Iterator[None]:
        """For uses of `reader`, whose errors do not say which input they are about."""
        try:
            yield
        except FootfallError as error:
            raise type(error)(f"{self._flag}: {error.cause}", error.remedy) from error

    def load(self, columns: Sequence[str]) -> list[pa.Array]:
        """These columns' text, whole, in the caller's process. The first holds the ids."""
        with self.naming_flag():
            plan = self.reader.plan({typed: Wanted(typed) for typed in columns})
            wanted = [plan.columns[typed] for typed in columns]
            read = plan.read(f"reading {self._flag}", partial(_texts, wanted), ids=wanted[0])
            self.warnings = [f"{self._flag}: {text}" for text in read.account.warnings]
            return pa.concat_batches(list(read.finished.parcels().batches())).columns


def _texts(columns: Sequence[Column], batches: Iterator[Rows]) -> Output:
    for rows in batches:
        for column in columns[1:]:
            rows.watch_gaps(column)
        texts = [rows.keep(rows.text(column)) for column in columns]
        yield Parcel(pa.record_batch(texts, list(map(str, range(len(texts))))))
