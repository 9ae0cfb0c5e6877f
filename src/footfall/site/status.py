"""status."""

from dataclasses import asdict, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from footfall.errors import DataError, UsageError, counted, without_secrets
from footfall.instants import describe_age, seconds_since
from footfall.lists.layout import FALLBACK
from footfall.options.declare import Call
from footfall.options.publish import StatusOptions
from footfall.reading.account import Account
from footfall.run import running
from footfall.site.publish.gate import excess_age
from footfall.site.published import needed_records, open_published, protect
from footfall.site.published.reader import Published, Role
from footfall.site.published.record import Record
from footfall.writing.result import Result

_SCHEMA = pa.schema(
    dict.fromkeys(("set", "published_at", "as_of", "newest_view"), pa.string())
    | dict.fromkeys(("lists", "lists_from_views", "rows", "warnings"), pa.int64())
    | {"digest": pa.string()}
)


def run(call: Call) -> Any:
    options = call.settings[StatusOptions]
    if len(call.arguments) != 1:
        raise UsageError("Give one URL.")
    (url,) = call.arguments
    with running(call, compiles=False) as this:
        with open_published(url, options.name) as published:
            records = published.steadily(lambda _: _counted(published, url, options.name))
        protect(url, this)
        live, account = records["live"], Account()
        rows = [
            asdict(record) | {"set": role, "warnings": record.digest and len(record.warnings)}
            for role, record in records.items()
        ]
        sentence = f"{without_secrets(url)} has {counted(live.lists or 0, 'list')}."
        if live.freshness:
            instant, what = live.freshness
            sentence += f" {what} is {describe_age(seconds_since(instant))} old."
            if options.max_age and not (live.newest_view or live.ran_at):
                account.warnings.append(
                    "--max-age was checked against the last publish, and the views may be older: "
                    "only a result in a folder or a Parquet file says how old it is."
                )
        elif options.max_age:
            account.warnings.append(
                "--max-age was not checked: these lists do not say how old they are. The next "
                "ones will."
            )
        sentence += "".join(f"\nThey came with a warning: {text}" for text in live.warnings)
        details = {"name": options.name} | {role: asdict(records[role]) for role in records}
        answer = this.finish(account, Result.of(rows, _SCHEMA, this.engine), details, sentence)
    if options.max_age and (excess := excess_age(live, options.max_age)):
        raise DataError(
            f"The live lists are stale. {excess}", "Check the nightly run and its logs."
        )
    return answer


def _counted(published: Published, url: str, name: str) -> dict[Role, Record]:
    """Lists that the first release published have to be counted."""
    records = needed_records(published, url, name)
    for role, record in records.items():
        if record.lists is None:
            items, from_views = published.listed(role)
            records[role] = replace(
                record,
                lists=pc.not_equal(items, FALLBACK).true_count,
                lists_from_views=None if from_views is None else int(from_views.sum()),
            )
    return records
