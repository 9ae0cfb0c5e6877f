"""Names, pictures and details from a catalogue."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from footfall.arrays.buffers import Mask, to_mask, to_numpy
from footfall.errors import DataError, counted, excerpt
from footfall.lists.catalogue import deciding_rows
from footfall.options.report import ReportOptions
from footfall.reading.columns import folded
from footfall.run import Run
from footfall.site.report.items import Items

# The first that fits wins. Spaces, hyphens and underscores in a header do not count.
_NAMES = ("name", "title", "productname", "itemname", "producttitle", "label", "description")
_PICTURES = tuple(
    word + ending
    for word in ("thumbnail", "picture", "image", "img", "photo")
    for ending in ("", "url", "link", "src")
)
_DETAILS = ("category", "price")
_SAFE_PICTURE = r"(?i)^(https?://|data:image/)"
LONGEST_TEXT = 200
PICTURE_BYTES = 30_000_000


class CardColumns(NamedTuple):
    ids: pa.Array
    names: pa.Array | None
    pictures: pa.Array | None
    details: list[pa.Array]
    notes: list[str]
    warnings: list[str]


def read_catalogue(options: ReportOptions, this: Run) -> CardColumns | None:
    if options.catalog is None:
        return None
    lookup = this.lookup(options.catalog, "--catalog")
    key = options.catalog_key or "1"
    with lookup.naming_flag():
        header = lookup.reader.header_names([key])
    usual = {
        re.sub("[-_ ]", "", folded(column)): column
        for place, column in reversed(list(enumerate(header, 1)))
        if folded(key) not in (folded(column), str(place))
    }
    name, picture = (
        next((usual[column] for column in guesses if column in usual), "")
        if given is None
        else given
        for given, guesses in ((options.name, _NAMES), (options.picture, _PICTURES))
    )
    shown = [usual.get(column) for column in _DETAILS] if options.show is None else options.show
    details = [column for column in shown if column]
    wanted = list(dict.fromkeys(filter(None, [key, name, picture, *details])))
    found = {
        typed: column.cast(pa.large_string())
        for typed, column in zip(wanted, lookup.load(wanted), strict=True)
    }
    has_id = pc.not_equal(found[key], "")
    owners = found[key].filter(has_id)
    encoded, notes = owners.dictionary_encode(), []
    ids, numbers = encoded.dictionary, to_numpy(encoded.indices)
    _, first_rows = np.unique(numbers, return_index=True)
    if without_id := len(has_id) - len(owners):
        notes.append(f"The catalogue has {counted(without_id, 'row')} without an item.")
    disagrees = np.zeros(len(owners), np.bool_)
    for typed, column in found.items():
        found[typed] = values = column.filter(has_id)
        if len(ids) < len(owners):
            is_blank = to_mask(pc.equal(values, ""))
            chosen = values.take(deciding_rows(numbers, is_blank))
            found[typed] = chosen.take(first_rows)
            if typed != picture:  # Further pictures are usual.
                disagrees |= to_mask(pc.not_equal(values, chosen)) & ~is_blank
    if repeats := int(disagrees.sum()):
        notes.append(
            f"The catalogue repeats an item in {counted(repeats, 'row')} with another name or "
            "detail. The first is shown."
        )
    if options.name is None and not name:
        this.console.say("Items go by their ids. If the catalogue has names, give --name COL.")
    texts = [found[column] for column in details]
    return CardColumns(ids, found.get(name), found.get(picture), texts, notes, lookup.warnings)


@dataclass
class Cards:
    """What is shown of each item, in the order of their numbers. Unknown is empty."""

    names: list[str]
    pictures: list[str]
    details: list[str]
    is_catalogued: Mask | None = None
    """For each before the groups."""
    left_out: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What any real catalogue brings every night, and so is no warning."""

    @classmethod
    def of(cls, items: Items, catalogue: CardColumns | None) -> "Cards":
        blank = [""] * len(items.ids)
        cards = cls(blank, blank, blank)
        if catalogue is None:
            return cards
        ids = items.ids[: items.first_group]
        places = pc.index_in(ids, catalogue.ids)
        cards.is_catalogued = to_mask(places.is_valid())
        cards.notes += catalogue.notes
        cards.left_out += catalogue.warnings
        missing = ids.filter(items.in_result & ~cards.is_catalogued)
        places = pa.concat_arrays([places, pa.nulls(len(items.ids) - len(ids), places.type)])
        if len(missing) == items.in_result.sum():
            raise DataError(
                f"--catalog has none of the result's items, such as {excerpt(missing[0].as_py())}.",
                "Its first column must hold the ids, as the logs spell them. For another column, "
                "give --catalog-key COL.",
            )
        if len(missing):
            cards.notes.append(
                f"The catalogue lacks {counted(len(missing), 'item')}, such as "
                f"{excerpt(missing[0].as_py())}, so only the id is shown."
                + " If another column holds the ids, give --catalog-key COL."
                * (2 * len(missing) > int(items.in_result.sum()))
            )
        if catalogue.names is not None:
            cards.names = cards._shortened(catalogue.names.take(places), "name")
        if catalogue.details:
            shown = [
                cards._shortened(detail.take(places), "detail") for detail in catalogue.details
            ]
            cards.details = [" · ".join(filter(None, row)) for row in zip(*shown, strict=True)]
        if catalogue.pictures is not None:
            cards.pictures = cards._safe(catalogue.pictures.take(places).fill_null(""))
        return cards

    def _shortened(self, texts: pa.Array, what: str) -> list[str]:
        whole = texts.fill_null("").to_pylist()
        if long := sum(len(text) > LONGEST_TEXT for text in whole):
            self.notes.append(f"Cut at {LONGEST_TEXT} characters: {counted(long, what)}.")
        return [text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + "…" for text in whole]

    def _safe(self, addresses: pa.Array) -> list[str]:
        addresses = pc.replace_substring_regex(addresses, "^//", "https://")
        is_safe = to_mask(pc.match_substring_regex(addresses, _SAFE_PICTURE))
        sizes = to_numpy(pc.binary_length(addresses))
        if refused := int(np.count_nonzero(~is_safe & (sizes > 0))):
            self.left_out.append(
                f"Left out: {counted(refused, 'picture')} whose address does not start with "
                "https://, http:// or data:image/."
            )
        is_inside = to_mask(pc.starts_with(addresses, "data:", ignore_case=True)) & is_safe
        is_late = is_inside & (np.cumsum(sizes * is_inside) > PICTURE_BYTES)
        if late := int(np.count_nonzero(is_late)):
            self.left_out.append(
                f"Left out: {counted(late, 'picture')} past the first {PICTURE_BYTES / 1e6:g} MB. "
                "Items in most lists keep theirs."
            )
        if remote := int(np.count_nonzero(is_safe & ~is_inside)):
            self.notes.append(
                f"Not in the page: {counted(remote, 'picture')} with a web address, which only "
                "a browser that is online shows."
            )
        return pc.if_else(is_safe & ~is_late, addresses, "").to_pylist()
