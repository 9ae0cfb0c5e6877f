"""What the first rows suggest, once a column has not been found or no row has passed."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from footfall.errors import ColumnsError, UsageError, excerpt, suggestion
from footfall.reading.columns import folded
from footfall.reading.filters import Filter
from footfall.reading.formats.base import Block
from footfall.reading.nested.spellings import spelled_out, spelled_type
from footfall.reading.paths import without_selectors
from footfall.reading.times import TimeReader

SAMPLED_ROWS = 1000
SAMPLED_COLUMNS = 2000
_MOST_SHOWN = 30
_VALUES_SHOWN = 5


class Hints(NamedTuple):
    """What marks a column well enough for a suggestion, though not for a guess."""

    names: Sequence[str] = ()
    holds_times: bool = False


@dataclass(frozen=True)
class FirstRows:
    texts: Mapping[str, Sequence[str]]
    """By the name of each column, and of all that lies inside one."""
    rows: int = 0

    @classmethod
    def of_blocks(cls, names: Sequence[str], blocks: Iterable[Block]) -> "FirstRows":
        texts = defaultdict[str, list[str]](list)
        for block in (block for block in blocks if len(block.positions)):
            for index, name in enumerate(names):
                for value in block.field(index)[:SAMPLED_ROWS].to_pylist():
                    for spelling, text in spelled_out(name.strip(), value):
                        texts[spelling].append(text.strip())
            return cls(dict(texts), min(len(block.positions), SAMPLED_ROWS))
        return cls({})

    @classmethod
    def of_schema(cls, schema: pa.Schema) -> "FirstRows":
        return cls({name: () for field in schema for name in spelled_type(field.name, field.type)})

    def in_lists(self) -> list[str]:
        names = (name for name in self.texts if without_selectors(name) != name)
        return [name for name in names if self._share_filled(name)]

    def ranked(self, wanted: Hints, times: TimeReader) -> list[str]:
        words = list(map(_bare, wanted.names))
        names = [name for name in self.texts if 2 * self._share_filled(name) > 1]
        if wanted.holds_times:
            names = [name for name in names if self._holds_times(name, times)]
        ranks = {name: rank for name in names if (rank := _rank(name, words)) is not None}
        if wanted.holds_times and not ranks and self.rows:
            # A number may look like an epoch and be none.
            return [name for name in names if not any(map(str.isdigit, self.texts[name]))]
        # A time of day says more than its date alone.
        detail = {name: max(map(len, self.texts[name]), default=0) > 10 for name in ranks}
        return sorted(
            ranks,
            key=lambda name: (
                -round(self._share_filled(name), 1),
                wanted.holds_times and not detail[name],
                ranks[name],
                len(name),
            ),
        )

    def _share_filled(self, name: str) -> float:
        texts = self.texts[name]
        return (
            sum(map(bool, texts)) / (len(texts) if "[]" in name else self.rows) if self.rows else 1
        )

    def _holds_times(self, name: str, times: TimeReader) -> bool:
        texts = [text.encode(errors="replace").decode() for text in self.texts[name] if text]
        problems = times.read_text(pa.array(texts, pa.string())).problems if texts else ()
        return 2 * sum(map(bool, problems)) <= len(texts)


class Advisor(NamedTuple):
    """Adds to an error about columns. A wrong suggestion is worse than none."""

    first_rows: Callable[[], FirstRows]
    named: Sequence[str]
    unnamed: Mapping[str, Hints]
    """By option."""
    times: TimeReader

    def on_missing(self, field: str, error: UsageError) -> UsageError:
        inner, wanted = self.first_rows().in_lists(), folded(field)
        fitting = [
            name
            for name in inner
            if f".{folded(without_selectors(name))}".endswith(f".{wanted}")
            or re.search(rf"={re.escape(wanted)}\]\.(value|data)", folded(name))
        ]
        if fitting and without_selectors(field) == field:
            spellings = " or ".join(map(repr, fitting[:3]))
            return UsageError(error.cause, f"It is inside a list, so write {spellings}.")
        if inner and without_selectors(field) != field:
            error = UsageError(error.cause, suggestion(field, inner) or error.remedy)
        return _with_lists(error, inner)

    def on_failed_guess(self, error: UsageError) -> UsageError:
        """With options that fit, if each column has a likely one."""
        first_rows, taken, flags = self.first_rows(), list(self.named), []
        error = _with_lists(error, first_rows.in_lists())
        for option, hints in self.unnamed.items():
            names = [
                name for name in first_rows.ranked(hints, self.times) if _goes_with(name, taken)
            ]
            if not names:
                return error
            taken.append(names[0])
            flags += [f"--{option}", _as_typed(names[0])]
        return ColumnsError(error.cause, error.remedy, flags)

    def on_no_row_used(self, filters: Sequence[Filter]) -> str:
        """The remedy, with the commonest values of the filters' columns."""
        remedy = "Check the columns and the filters."
        texts = self.first_rows().texts if filters else {}
        seen = {folded(name): texts[name] for name in texts}
        for name in dict.fromkeys(condition.column.typed for condition in filters):
            if common := Counter(seen.get(folded(name), ())).most_common(_VALUES_SHOWN):
                values = ", ".join(excerpt(text, 40) for text, _ in common)
                remedy += f" In the first rows, {name!r} has values such as {values}."
        equal = [condition.column for condition in filters if condition.sign in ("=", "==")]
        if len(set(equal)) < len(equal):
            remedy += " All conditions must hold. For one value or another, write 'COL~^(a|b)$'."
        return remedy


def _with_lists(error: UsageError, inner: Sequence[str]) -> UsageError:
    listed = ", ".join(map(excerpt, inner[:_MOST_SHOWN]))
    return UsageError(error.cause, error.remedy + f" Inside its lists are: {listed}." * bool(inner))


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", folded(name))


def _rank(name: str, words: Sequence[str]) -> int | None:
    """The place of the first word that the name ends in, as in `productId` or `products[].id`."""
    if labelled := re.search(r"\[(?:key|name)=([^\]]*)\]\.value", name):
        name = labelled[1]
    parts = list(map(_bare, without_selectors(name).split(".")))
    endings = {parts[-1], "".join(parts[-2:]), "".join(parts[-2:-1]).removesuffix("s") + parts[-1]}
    fits = (place for place, word in enumerate(words) if {word, f"{word}id"} & endings)
    return next(fits, None)


def _goes_with(name: str, others: Sequence[str]) -> bool:
    """Whether it is not taken, and is on their chain of lists."""
    own = name.rpartition("[]")[0]
    lists = [other.rpartition("[]")[0] for other in others]
    is_on_chain = all(
        not (own and other) or f"{own}[]".startswith(f"{other}[]") or other.startswith(f"{own}[]")
        for other in lists
    )
    return is_on_chain and name not in others


def _as_typed(name: str) -> str:
    return name.replace("{", "{{").replace("}", "}}")
