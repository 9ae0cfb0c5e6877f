"""store add."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from footfall.errors import DataError, UsageError, counted
from footfall.filesystems import locate
from footfall.manifest import REJECTED_FOLDER
from footfall.options.also_viewed import ViewOptions
from footfall.options.declare import Call
from footfall.options.store import AddOptions
from footfall.reading.account import Account, NoRows
from footfall.reading.pieces import plan_tasks
from footfall.reading.plan import Reading
from footfall.reading.reader import Reader
from footfall.reading.sources import SourceFile, check_unchanged
from footfall.views.columns import ViewReader, no_times
from footfall.views.misreadings import warnings_of
from footfall.views.store import arrivals, beginnings, erasing
from footfall.views.store.arrivals import Content
from footfall.views.store.change import Change, changing
from footfall.views.store.growth import Look
from footfall.views.store.habits import Habits
from footfall.views.store.inventory import checked
from footfall.views.store.ledger import (
    Ledger,
    StoredFile,
    find_stores,
    refuse_stores_among,
    store_name,
)
from footfall.views.store.merging import merge_small_parts
from footfall.views.store.names import PartName, some_paths
from footfall.views.store.news import News, find_news
from footfall.views.store.parts import Description, StoredPart
from footfall.views.store.settings import agreed, inherit, to_store
from footfall.views.window import date_text, day_number, describe_days
from footfall.writing.parts import Part

_VIEWS_PER_FILE = 2_000_000
_AGAIN = "To load it again, pass --replace."


class _Arrivals(NamedTuple):
    """What the input brings that the store lacks."""

    by_day: Counter[int]
    left_out: dict[str, set[int]]
    """By source, the days that were added before."""
    sources: dict[int, dict[str, list[str]]]
    """By day, the digests of its logs with their first and last dates."""
    last_date: str = ""
    """Empty if there is nothing to note in the ledger."""


_Read = tuple[Reading, ViewReader]


def run(call: Call) -> Any:
    name, inputs = store_name(call.arguments[0]), call.arguments[1:]
    replaces = call.settings[AddOptions].replace
    with changing(call, name, may_be_new=True) as change:
        this, ledger = change.this, change.ledger
        stores, logs = find_stores(inputs)
        if stores and logs:
            raise UsageError(
                "Stores and logs have different columns.", "Add them in separate calls."
            )
        warnings = [text for store in stores for text in _check_source(store, stores[store])]
        view_options, input_options = (
            inherit(name, ledger, stores, call.settings)
            if stores
            else agreed(name, ledger.options, call.settings)
        )
        reader = this.reader(inputs, input_options)
        if any(map(change.folder.resolved().holds, (file.resolved for file in reader.files))):
            raise UsageError(f"The input holds the store {name} itself.", "Keep the two apart.")
        refuse_stores_among(reader.files if logs else [])
        look = Look.of(ledger, view_options, input_options, replaces)
        news, read = _read_news(change, reader, view_options, look)
        if not read:
            return _nothing_new(change, Account(), news, news.files_known)

        reading, views = read
        reading.account.warnings += warnings + warnings_of(reading.finished)
        seen_before = set(ledger.sources)
        contents = arrivals.contents_of(reading.finished)
        beginnings.note_beginnings(news, contents)
        copies = beginnings.find_copies(change, news, contents, replaces)
        new = _take_in(ledger, reading.account, contents, copies, news, replaces)
        by_day = new.by_day
        if not by_day and not new.last_date:
            return _nothing_new(change, reading.account, news, len(reader.files))

        if not ledger.options:
            guessed = {
                key: column.typed for key, column in views.columns.items() if column.guessed_for
            }
            ledger.options = to_store(replace(view_options, **guessed), input_options)  # type: ignore[arg-type]
        habits = Habits.of(ledger)
        if news.strangers or reader.has_tables:
            news.warnings += habits.guesses(reading.finished)
        if by_day:  # Only then does a part hold them too.
            ledger.options = ledger.options | habits.after(reading.finished, news.headers)
        if reader.databases and not replaces and (held := by_day.keys() & ledger.views_by_day()):
            reading.account.warnings.append(
                f"The store already had views of {describe_days(held)}. Any of them that the "
                "database gave again now count twice; to mend that, add those days with --replace."
            )
        replaced = _drop_covered_days(change, by_day, reading.account.warnings) if replaces else {}
        for day in by_day.keys() - replaced.keys() if replaces else ():
            # Their views of this day are stored twice, and the first part stands for them.
            new.sources[day] = {
                key: span for key, span in new.sources[day].items() if key not in seen_before
            }
        views_before = ledger.views_by_day().total()
        emptied = _withdraw(change, read, news.to_withdraw)
        withdrawn = views_before - ledger.views_by_day().total()
        if by_day:
            _write_days(change, reading, new, replaced, emptied)
        rejected = _write_rejected(change, reading.account, new.last_date)
        if this.engine.may_repeat_steps or news.to_withdraw:
            check_unchanged(reading.plan.files)
        change.commit()
        details = {
            "days": len(by_day),
            "first_day": date_text(min(by_day)) if by_day else None,
            "last_day": date_text(max(by_day)) if by_day else None,
            "files_added_before": news.files_known,
            "views_replaced": withdrawn + sum(file.rows for file in chain(*replaced.values())),
        }
        return change.finish(news.told(reading.account), details, None, by_day.total(), rejected)


def _check_source(name: str, ledger: Ledger) -> list[str]:
    """The reader takes a store's parts as plain files, and does not hold them to the ledger."""
    ledger, warnings = checked(name, ledger)
    for file in ledger.files:
        StoredPart(name, locate(name).child(file.path), file).description({})
    return warnings


def _read_news(
    change: Change, reader: Reader, options: ViewOptions, look: Look
) -> tuple[News, _Read | None]:
    """Only its views tell whether a file is worth the slow search for a log of unknown size."""
    news, read = _read_whole_lines(change, reader, options, look)
    if read and not look.replaces:
        contents = arrivals.contents_of(read[0].finished)
        if names := beginnings.may_go_on(change.ledger, news, contents):
            read[0].finished.discard()
            return _read_whole_lines(change, reader, options, replace(look, searched=names))
    return news, read


def _read_whole_lines(
    change: Change, reader: Reader, options: ViewOptions, look: Look
) -> tuple[News, _Read | None]:
    """A new file is taken for a finished one, unless only its last line stands in the way."""
    news = find_news(reader.files, look, change.ledger, change.this.engine)
    try:
        return news, _read(change, reader, options, news)
    except (DataError, UsageError) as error:
        if not any(look.is_fresh(file) for file, _ in news.to_read):
            raise
        wary = find_news(
            reader.files, replace(look, is_wary=True), change.ledger, change.this.engine
        )
        with suppress(DataError, UsageError):
            if waiting := [name for name in wary.unfinished if name not in news.unfinished]:
                read = _read(change, reader, options, wary)
                wary.warnings.append(
                    f"{some_paths(waiting)} seems to end in the middle of a row, which was left "
                    "for a later add. If it is not being written, it was cut off."
                )
                if change.ledger.files or (read and read[0].account.rows_used):
                    return wary, read
        raise error


def _read(change: Change, reader: Reader, options: ViewOptions, news: News) -> _Read | None:
    reader = reader.only([file for file, _ in news.to_read])
    if not reader.files and not reader.has_tables:
        return None
    try:
        plan, views = ViewReader.plan(options, reader, joins_files=False)
        if "time" not in plan.columns:
            raise no_times("A store")
        by_file = dict(news.to_read)
        pieces = (piece for task in plan.tasks if isinstance(task, list) for piece in task)
        digests = {number: by_file[piece.file] for number, piece in pieces}
        work = partial(arrivals.read_views, views, change.ledger.forgotten, digests)
        conventions = Habits.of(change.ledger).over(plan.scan.conventions)
        plan = replace(plan, scan=replace(plan.scan, conventions=conventions))
        return plan.read("reading", work), views
    except UsageError as error:
        if not any(name in error.cause for name in news.headless):
            raise
        raise UsageError(
            error.cause,
            f"{error.remedy} If the log lost its header when it was emptied, put that line back "
            "at its top.",
        ) from None
    except NoRows:
        if not news.files_known or not change.ledger.sources:
            raise
        return None


def _take_in(
    ledger: Ledger,
    account: Account,
    contents: dict[str, Content],
    copies: set[str],
    news: News,
    replaces: bool,
) -> _Arrivals:
    """Notes the new logs in the ledger. Of a known one, only the reopened days count."""
    new, taken = _Arrivals(Counter(), {}, defaultdict(dict)), set(copies)
    files = {digest for _, digest in news.to_read}
    for source, content in contents.items():
        digest, days = source if source in files else content.digest(), set(content.by_day)
        reopened = ledger.reopened.pop(digest, [])
        if digest in taken or (digest in ledger.sources and not replaces):
            new.left_out[source] = {day for day in days if date_text(day) not in reopened}
            account.skip("added before", sum(content.by_day[day] for day in new.left_out[source]))
            days -= new.left_out[source]
        if days:
            span = [date_text(min(content.by_day)), date_text(max(content.by_day))]
            taken.add(digest)
            ledger.sources[digest] = span[1]
            for day in days:
                new.by_day[day] += content.by_day[day]
                new.sources[day][digest] = span
    for digest, earlier in news.continued.items():
        # Also without views, and for as long as the lines before it are known.
        ledger.sources[digest] = max(ledger.sources.get(digest, ""), ledger.sources[earlier])
    ledger.stretches |= news.stretches
    ledger.stamps |= news.stamps
    dates = [*new.sources, *(day_number(ledger.sources[digest]) for digest in news.continued)]
    return new._replace(last_date=date_text(max(new.by_day or dates)) if dates else "")


def _withdraw(change: Change, read: _Read, files: list[SourceFile]) -> list[str]:
    """Reads these rows as an earlier add did, to take their views out of the store."""
    if not files:
        return []
    (reading, views), engine = read, change.this.engine
    scan = reading.plan.scan
    tasks = plan_tasks(files, scan.options, scan.needs, engine)
    plan = replace(reading.plan, tasks=tasks, engine_tables={}, snapshots=())
    old = plan.run(
        "reading again", partial(arrivals.read_views, views, change.ledger.forgotten, {})
    )
    by_day = defaultdict(list)
    for day, hashed in engine.map("hashing", arrivals.hash_by_day, old.parcels()).notes(tuple):
        by_day[day].append(hashed)
    return erasing.withdraw(change, {day: np.concatenate(by_day[day]) for day in by_day})


def _nothing_new(change: Change, account: Account, news: News, files: int) -> Any:
    sentence = f"All of the input was added to {change.name} before, so nothing changed. {_AGAIN}"
    if news.unfinished or news.warnings or account.rows_read > account.reasons["added before"]:
        sentence = f"The input has no new views for {change.name}, so nothing changed."
    if news.unfinished:
        sentence += f" The last line of {some_paths(news.unfinished)} is not finished yet."
    details = {"days": 0, "files_added_before": files, "views_replaced": 0}
    return change.finish(news.told(account), details, sentence)


def _drop_covered_days(
    change: Change, by_day: Counter[int], warnings: list[str]
) -> dict[int, list[StoredFile]]:
    """A day's log often holds an hour or two of the next. That must not replace the whole of it."""
    stored, busiest = change.ledger.views_by_day(), max(by_day.values())
    strays = [day for day, views in by_day.items() if 10 * views < min(busiest, stored[day])]
    if strays:
        warnings.append(
            f"The input has only a few rows for {describe_days(strays)}, so they were added there "
            "and replace nothing. To replace such a day, give its logs alone."
        )
    covered = by_day.keys() - strays
    if lost := {day: stored[day] - by_day[day] for day in covered if stored[day] > by_day[day]}:
        warnings.append(
            f"The store now has {counted(sum(lost.values()), 'view')} fewer on "
            f"{describe_days(lost)}. If other logs hold views of that time, give them all "
            "together, again with --replace."
        )
    replaced = {day: [file for file in change.ledger.files if file.day == day] for day in covered}
    change.ledger.files = [file for file in change.ledger.files if file.day not in covered]
    return replaced


def _write_days(
    change: Change,
    reading: Reading,
    new: _Arrivals,
    replaced: dict[int, list[StoredFile]],
    emptied: list[str],
) -> None:
    engine, options = change.this.engine, change.ledger.options
    files = {day: views // _VIEWS_PER_FILE + 1 for day, views in sorted(new.by_day.items())}
    names, descriptions, skipped = [], [], reading.account.skipped
    repeated = skipped.pop("added before", 0)
    account = {
        "first_day": date_text(min(files)),
        "last_day": date_text(max(files)),
        "rows_read": reading.account.rows_read - repeated,
        "skipped": skipped,
        "rejected": reading.account.rejected,
    }
    for day, count in files.items():
        date = date_text(day)
        # A log that was replaced stays known, so that it is not added again.
        sources = (change.sources_of(replaced.get(day, ())) or {}) | new.sources[day]
        for name in sorted(PartName.new(f"day={date}", change.number) for _ in range(count)):
            names.append(name)
            about = Description(name.id, date, change.number, options, sources, day in replaced)
            stretches = change.ledger.stretches_of(sources)
            descriptions.append(
                replace(about, account=account, stretches=stretches, absorbed=emptied)
            )
    split = engine.map(
        "sorting by day",
        partial(arrivals.split_by_day, files, new.left_out),
        reading.finished.parcels(),
    )
    write = partial(arrivals.write_day, change.views_writer, descriptions)
    for part in engine.regroup("writing", write, split.parcels(), len(names)).notes(Part):
        change.ledger.files.append(change.adopt(part, names[part.number]))
    reading.account.warnings += merge_small_parts(change, names, _VIEWS_PER_FILE)


def _write_rejected(change: Change, account: Account, date: str) -> str | None:
    """Inside the store, where `forget` reaches them."""
    if not (account.rejected and account.rejected_rows):
        return None
    write = change.rejected_writer.write
    (part,) = change.this.engine.regroup(
        "saving rejected rows", write, account.rejected_rows, 1
    ).notes(Part)
    name = PartName.new(REJECTED_FOLDER, change.number)
    change.ledger.rejected.append(change.adopt(part, name, date))
    return f"{change.name.rstrip('/')}/{change.ledger.rejected[-1].path}"
