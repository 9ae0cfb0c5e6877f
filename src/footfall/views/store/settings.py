"""The options that a store's first `add` fixes, and those that it only remembers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from footfall.errors import UsageError
from footfall.options.also_viewed import ViewOptions
from footfall.options.common import InputOptions
from footfall.options.declare import Settings, flag
from footfall.reading.columns import folded
from footfall.views.store.ledger import Ledger

_COLUMNS = ("visitor", "basket", "item", "time", "event", "agent")
_FIXED = (*vars(ViewOptions()), "where", "timezone")
# A later log may be saved differently and still mean the same.
_REMEMBERED = (
    "input_format",
    "sep",
    "header",
    "encoding",
    "sheet",
    "time_format",
    "decimal",
    "log_format",
    "fill_down",
)
_CHOICE_OF_ROWS = ("table", "query")


def to_store(view: ViewOptions, given: InputOptions) -> dict[str, Any]:
    values = vars(view) | vars(given)
    return {keyword: values[keyword] for keyword in (*_FIXED, *_REMEMBERED, *_CHOICE_OF_ROWS)}


def are_stored_options(options: Any) -> bool:
    # A store may be older than the other options.
    return isinstance(options, dict) and options.keys() >= {"visitor", "item", "timezone"}


def agreed(
    name: str, stored: dict[str, Any], settings: Settings, may_narrow: bool = False
) -> tuple[ViewOptions, InputOptions]:
    """The call's options over the store's. With `may_narrow`, further filters are no conflict."""
    view, given = settings[ViewOptions], settings[InputOptions]
    if not stored:
        return view, given
    stored = to_store(ViewOptions(), InputOptions()) | stored  # It may be older than an option.
    kept = {
        key: tuple(value) if isinstance(value, list) else value for key, value in stored.items()
    }
    if settings.chosen.keys() & _CHOICE_OF_ROWS:  # Either one replaces the other.
        kept |= dict.fromkeys(_CHOICE_OF_ROWS)
    values = vars(view) | vars(given)
    for keyword in sorted(settings.chosen.keys() & set(_FIXED)):
        if keyword == "where" and may_narrow:
            kept["where"] = tuple(dict.fromkeys(kept["where"] + given.where))
        elif _meaning(keyword, values[keyword]) != _meaning(keyword, kept[keyword]):
            old, new = (_as_typed(keyword, options[keyword]) for options in (kept, values))
            raise UsageError(
                f"The store {name} was made {old}, and cannot be used {new}.",
                "Leave the option out, or add the logs to a new store.",
            )
    values |= {
        key: value for key, value in kept.items() if key in _FIXED or key not in settings.chosen
    }
    return (
        replace(view, **{key: values[key] for key in vars(view)}),
        replace(given, **{key: values[key] for key in vars(given)}),
    )


def for_reading(
    ledgers: Mapping[str, Ledger], has_logs: bool, settings: Settings
) -> tuple[ViewOptions, InputOptions]:
    """Logs that are given beside stores are read with the first one's options."""
    narrowing = sorted(settings.typed & {"include", "exclude"})
    if narrowing and ledgers and not has_logs:
        raise UsageError(
            f"--{narrowing[0]} chooses among logs, not in a store.", "Use --days and --as-of."
        )
    options = [agreed(name, ledger.options, settings, True) for name, ledger in ledgers.items()]
    if len({given.timezone for _, given in options}) > 1:
        raise UsageError("These stores' days end in different time zones.", "Give one of them.")
    return options[0] if options else (settings[ViewOptions], settings[InputOptions])


def inherit(
    name: str, ledger: Ledger, sources: Mapping[str, Ledger], settings: Settings
) -> tuple[ViewOptions, InputOptions]:
    """How to read stores into another, which takes over their settings and forgotten visitors."""
    for source, other in sources.items():
        ledger.options = ledger.options or other.options
        if not ledger.forgotten.hashes:
            ledger.forgotten = other.forgotten
        if other.options.get("timezone") != ledger.options.get("timezone"):
            raise UsageError(f"The days of {source} and {name} end in different time zones.")
        if not set(other.forgotten.hashes) <= set(ledger.forgotten.hashes):
            raise UsageError(
                f"{name} cannot take over the visitors that {source} has forgotten.",
                "Give both stores to also-viewed, or copy the folder.",
            )
    _, given = agreed(name, ledger.options, settings)
    columns = ViewOptions(visitor="visitor", item="item", time="time", event="event", missing=())
    return columns, InputOptions(timezone=given.timezone)


def _as_typed(keyword: str, value: Any) -> str:
    if not value:
        return f"without {flag(keyword)}"
    if value is True:
        return f"with {flag(keyword)}"
    words = value if isinstance(value, tuple) else [value]
    return "with " + " ".join(f"{flag(keyword)} {word!r}" for word in words)


def _meaning(keyword: str, value: Any) -> Any:
    if isinstance(value, tuple):
        return set(value)
    return folded(value) if keyword in _COLUMNS and value else value
