"""`--fill-down`: exports that give an order's values only in the first of its rows."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from footfall.arrays.buffers import Mask, to_mask
from footfall.arrays.texts import is_empty, trimmed
from footfall.reading.columns import Column, Field
from footfall.reading.formats.base import REPEATED_HEADER, Block
from footfall.reading.formats.cells import as_text

# If fewer rows start like the one above, that may be chance, and it takes more gaps to tell.
_USUAL_SHARE = 0.1
_TELLING_GAPS = 5


def starts_like_above(first_cells: pa.Array) -> Mask:
    """For each row after the first."""
    return to_mask(pc.equal(first_cells[1:], first_cells[:-1]))


def is_only_in_first_rows(
    is_blank: Mask, goes_on: Mask, in_use: Mask, is_expected: bool = False
) -> bool | None:
    """Whether a column is filled only in the first of the rows that start alike, if they tell."""
    blank, later, first = is_blank[1:], goes_on & in_use[1:], ~goes_on & in_use[1:]
    if (later & ~blank).any():
        return False
    gaps = np.count_nonzero(later & ~is_blank[:-1])
    if later.sum() > _USUAL_SHARE * len(later):
        return True if gaps or is_expected else None
    return True if gaps >= _TELLING_GAPS or gaps > np.count_nonzero(first & blank) else None


def filled_down(
    blocks: Iterable[Block], columns: Iterable[str], places: Mapping[Field, int | str]
) -> Iterator[Block]:
    """The blocks of one whole file."""
    named = [_Filler(column, places) for column in map(Column.parse, columns)]
    # A field that a template fills is not filled alone too.
    together = {index for filler in named if len(filler.indices) > 1 for index in filler.indices}
    fillers = [
        filler for filler in named if len(filler.indices) > 1 or set(filler.indices) - together
    ]
    for block in blocks:
        if len(block.positions) and fillers:
            values, rejects, doubts = dict[int, pa.Array](), [*block.rejects], {**block.doubts}
            for filler in fillers:
                filled, is_orphan, crossings = filler.fill(block)
                values |= zip(filler.indices, filled, strict=True)
                rejects.append((is_orphan, filler.reason))
                if crossings:
                    doubts[filler.doubt] = crossings
            field = partial(_field, block, values)
            block = replace(block, field=field, rejects=rejects, doubts=doubts)
        yield block


def _field(block: Block, filled: dict[int, pa.Array], index: int) -> pa.Array:
    return filled[index] if index in filled else block.field(index)


class _Filler:
    """One column's last value, from block to block. A template's fields are filled together."""

    def __init__(self, column: Column, places: Mapping[Field, int | str]) -> None:
        self.indices = [at for field in column.fields if isinstance(at := places[field], int)]
        self.reason = f"would take {column.typed!r} from a row that cannot be read"
        template = "".join(f"{{{field}}}" for field in ("COL", *column.fields))
        self.doubt = (
            f"{column.typed!r} is empty in the first of the rows that start alike, and was filled "
            "from an earlier group. To leave it empty, fill it down together with a column that "
            f"every first row has and no other row, as in {template!r}"
        )
        self._last: list[pa.Array] = []
        self._last_first_cell: pa.Array | None = None
        self._is_last_broken = self._has_groups = False

    def fill(self, block: Block) -> tuple[list[pa.Array], Mask, int]:
        """Also gives the rows to reject, and how many groups take the value of another.

        A row that cannot be read may have started an order, so none fills down across it.
        """
        fields, rows = list(map(block.field, self.indices)), len(block.positions)
        is_blank, is_broken = _is_blank(fields), _any([mask for mask, _ in block.rejects], rows)
        is_header = _any([mask for mask, why in block.skips if why == REPEATED_HEADER], rows)
        gives = (~is_blank | is_broken) & ~is_header
        # Each row's giver, counted from 1 after the value that was carried over.
        givers = np.maximum.accumulate(np.arange(1, rows + 1) * gives)
        carried = self._last or [values[:1] for values in fields]
        filled = [pa.concat_arrays(both).take(givers) for both in zip(carried, fields, strict=True)]
        is_orphan = np.append(self._is_last_broken, is_broken)[givers]
        self._last = [values.take([rows - 1]) for values in filled]
        self._is_last_broken = bool(is_orphan[-1])
        is_start = self._group_starts(block, is_blank, ~(is_orphan | is_header))
        if (is_crossing := is_start & is_blank).any():
            is_crossing &= ~_is_blank(filled)
        return filled, is_orphan, int(is_crossing.sum())

    def _group_starts(self, block: Block, is_blank: Mask, in_use: Mask) -> Mask:
        """No rows, unless the column's values look like one for each group."""
        if not block.first_cells:
            return np.zeros_like(in_use)
        cells, above = block.first_cells(), self._last_first_cell
        self._last_first_cell = cells.take([len(cells) - 1])
        goes_on = starts_like_above(pa.concat_arrays([above or cells[:1], cells]))
        verdict = is_only_in_first_rows(is_blank, goes_on[1:], in_use, is_expected=True)
        if verdict is not None:
            self._has_groups = verdict
        return ~goes_on & ~is_empty(cells) & in_use & self._has_groups


def _is_blank(fields: list[pa.Array]) -> Mask:
    return np.logical_and.reduce([is_empty(trimmed(as_text(values))) for values in fields])


def _any(masks: list[Mask], rows: int) -> Mask:
    return np.logical_or.reduce([np.zeros(rows, np.bool_), *masks])
