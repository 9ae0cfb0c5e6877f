"""A store gives what its logs would give."""

import datetime
import gzip
import json
import random
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import pytest

import footfall
from footfall import DataError, UsageError
from footfall.views.store import add
from tests.reference.also_viewed import with_options
from tests.support.engines import collected
from tests.support.files import FIXTURES, snapshot, write
from tests.support.views import (
    AS_OF,
    aged,
    assert_same_lists,
    lists,
    log_text,
    random_events,
    random_views,
    write_log,
)

ORDERED = {"proximity": 1, "backward": 0.5, "session": "30m", "weights": {"view": 1, "buy": 4}}


def days_of(store):
    return {date: views for date, views, _, _ in collected(footfall.store_list(store))[0]}


def two_views(age, visitor="u", items="ab"):
    return [(visitor, item, aged(age)) for item in items]


@pytest.mark.parametrize("seed", range(12))
def test_any_sequence_of_changes(seed, monkeypatch):
    monkeypatch.setattr(add, "_VIEWS_PER_FILE", 20)
    chance = random.Random(seed)
    held, forgotten, logs, last_days = [], set(), [], {}
    # A rebuilt ledger also takes a log's expired days again, so odd seeds repeat no log.
    actions, ledgers = (
        ["add", "add", "replace", "expire", "forget", *["again"] * (1 - seed % 2)],
        [],
    )
    for step in range(12):
        action = chance.choice(actions) if step else "add"
        if action == "expire":
            keep = chance.randint(4, 9)
            footfall.store_expire("store", keep_days=keep, as_of=AS_OF)
            held = [view for view in held if view[2].date() >= aged(keep)]
            last_days = {number: day for number, day in last_days.items() if day >= aged(keep)}
        elif action == "forget":
            forgotten.add(visitor := f"v{chance.randrange(25)}")
            removed = footfall.store_forget("store", visitor).details["views_removed"]
            assert removed == sum(view[0] == visitor for view in held)
            held = [view for view in held if view[0] != visitor]
        else:
            if action != "again":
                shift = datetime.timedelta(chance.randrange(7) if step else 0)
                logs.append(
                    [
                        (*view[:2], view[2] - shift, view[3])
                        for view in random_events(chance.random(), 200, days=3)
                    ]
                )
            number = chance.randrange(len(logs)) if action == "again" else len(logs) - 1
            footfall.store_add(
                "store",
                write_log(logs[number], f"{step}.csv"),
                event="event",
                replace=action == "replace",
            )
            new = [
                view
                for view in logs[number]
                if view[0] not in forgotten and number not in last_days
            ]
            covered = {view[2].date() for view in new}
            held = [
                view for view in held if action != "replace" or view[2].date() not in covered
            ] + new
            last_days.setdefault(number, max(covered, default=None))
        ledgers.append(Path("store/_store.json").read_text())
        if seed % 2 and held:
            Path("store/_store.json").unlink()
            if chance.random() < 0.7:
                write("store/_store.json", chance.choice(ledgers))
            footfall.store_repair("store")
            rebuilt, right = (
                json.loads(Path("store/_store.json").read_text()),
                json.loads(ledgers[-1]),
            )
            assert [file["rows"] for file in rebuilt["files"]] == [
                file["rows"] for file in right["files"]
            ]
            assert rebuilt["forgotten"]["hashes"] == right["forgotten"]["hashes"]
        assert sum(days_of("store").values()) == len(held)
        assert lists("store")[0] == lists(write_log(held))[0]
        assert_same_lists(
            lists("store", as_of=AS_OF, **ORDERED)[0], with_options(held, AS_OF, **ORDERED)
        )


def test_online_retail_day_by_day(public_data):
    files = sorted((public_data / "online-retail").glob("*.gz"))
    columns = {"time": "InvoiceDate", "visitor": "CustomerID", "item": "StockCode"}
    for number, file in enumerate(files):
        footfall.store_add("store", file, quiet=True, **({} if number else columns))
    for options in ({}, {"proximity": 1, "backward": 0.2, "measure": "cosine", "days": "all"}):
        assert footfall.also_viewed("store", **options) == footfall.also_viewed(
            files, **columns, **options
        )


def test_on_each_engine_and_an_object_store(engine, bucket):
    views, store = random_events(1), f"{bucket.url}/store"
    logs = [
        bucket.write(f"{start}.csv", log_text(views[start::2]) + "v1,i1,never,view\n")
        for start in (0, 1)
    ]
    summary = footfall.store_add(store, logs, event="event", **engine)
    assert (summary.rows_written, summary.rejected) == (len(views), 2)
    assert footfall.store_forget(store, "v1", **engine).details["rejected_rows_removed"] == 2
    footfall.store_expire(store, keep_days=8, as_of=AS_OF)
    kept = [
        view for view in views[::2] + views[1::2] if view[0] != "v1" and view[2].date() >= aged(8)
    ]
    assert_same_lists(
        lists(store, as_of=AS_OF, **ORDERED, **engine)[0], with_options(kept, AS_OF, **ORDERED)
    )
    files = bucket.snapshot("store")
    assert files.keys() == {
        "_store.json",
        *(file["path"] for file in json.loads(files["_store.json"])["files"]),
    }


def test_every_command_works_from_a_store():
    log = write_log(random_events(1))
    footfall.store_add("store", log)
    calls = {
        footfall.pairs: {"step": "daily"},
        footfall.explain: {"pair": ("i0", "i1")},
        footfall.evaluate: {"test_days": 2, "session": "all", "days": 3},
        footfall.also_viewed: {"backfill": True, "days": 2, "where": "visitor!=v1"},
    }
    for command, options in calls.items():
        assert command("store", **options) == command(log, **options)
    assert footfall.tune("store", test_days=9).details == footfall.tune(log, test_days=9).details
    footfall.store_add("copy", "store")
    assert lists("copy")[0] == lists(log)[0]


def test_stores_and_logs_together():
    views = random_views(1)
    for start in (0, 1):
        footfall.store_add(f"store{start}", write_log(views[start::3]))
    assert (
        lists("store0", write_log(views[2::3], "new.csv"), "store1")[0]
        == lists(write_log(views))[0]
    )


def test_a_file_is_known_by_its_content():
    text = log_text(random_views(1))
    footfall.store_add("store", write("a.csv", text), write("copy.csv", text))
    before = snapshot("store")
    summary = footfall.store_add("store", write("a.1.gz", gzip.compress(text.encode())))
    assert (summary.rows_read, summary.details["files_added_before"]) == (0, 1)
    assert snapshot("store") == before
    assert sum(days_of("store").values()) == 3000


def test_equal_files_in_folders_of_different_days_are_different():
    for day in (28, 29):
        footfall.store_add(
            "store", write(f"dt=2026-06-{day}/a.csv", "visitor,item\nu,a\n"), time="dt"
        )
    assert days_of("store") == {"2026-06-28": 1, "2026-06-29": 1}


def test_a_table_is_known_by_its_views():
    table = pa.table({"visitor": ["u", "u"], "item": ["a", "b"], "time": [aged(1)] * 2})
    footfall.store_add("store", table)
    summary = footfall.store_add("store", table.take([1, 0]), table[:1])
    assert (summary.skipped, days_of("store")) == ({"added before": 2}, {"2026-06-29": 3})


def test_stray_rows_replace_nothing():
    def day(age, count):
        return [(f"{count}-{number}", "a", aged(age)) for number in range(count)]

    footfall.store_add("store", write_log(day(2, 300) + day(1, 300)))
    summary = footfall.store_add("store", write_log(day(2, 2) + day(1, 400)), replace=True)
    assert days_of("store") == {"2026-06-28": 302, "2026-06-29": 400}
    assert "only a few rows for 2026-06-28" in summary.warnings[0]


def test_only_the_window_is_read_and_gaps_are_named():
    footfall.store_add(
        "store", write_log([view for age in (1, 4, 6, 30) for view in two_views(age)])
    )
    (old,) = Path("store").glob("day=2026-05-31/*")
    old.write_bytes(b"damaged")
    _, summary = lists("store", days=6)
    assert summary.rows_read == 6
    assert "3 days of the window: 2026-06-25, 2026-06-27 to 2026-06-28." in summary.warnings[0]
    assert footfall.store_list("store")["gap_before"].to_pylist() == [0, 23, 1, 2]
    with pytest.raises(DataError, match="add the logs of day=2026-05-31 again with --replace"):
        lists("store")
    with pytest.raises(DataError, match="No day of the store is in the window"):
        lists("store", as_of="2020-01-01")


def test_expire_counts_back_from_the_last_real_day():
    views = [(f"v{number}", "a", aged(1 + number % 3)) for number in range(600)]
    footfall.store_add("store", write_log([*views, ("clock", "a", datetime.date(2099, 1, 1))]))
    assert footfall.store_expire("store", keep_days=2).details["views_removed"] == 200
    assert sorted(path.name for path in Path("store").iterdir()) == [
        "_store.json",
        "day=2026-06-28",
        "day=2026-06-29",
        "day=2099-01-01",
    ]


def test_forget_leaves_no_trace_and_lasts():
    text = log_text(two_views(1, "ann77") + two_views(1, "ann777") + two_views(2, "ann77"))
    footfall.store_add(
        "store", write("a.csv", text + "ann77,a,never\nann777,a,never\n"), max_rejected=2
    )
    details = footfall.store_forget("store", "ann77").details
    assert details == {
        "visitors_found": 1,
        "views_removed": 4,
        "days_changed": 2,
        "rejected_rows_removed": 1,
    }
    summary = footfall.store_add("store", write_log(two_views(3, "ann77") + two_views(3)))
    assert summary.skipped == {"forgotten visitor": 2}
    kept = ""
    for path in filter(Path.is_file, Path("store").rglob("*")):
        is_parquet = path.suffix == ".parquet"
        kept += (
            str(pyarrow.parquet.read_table(path, read_dictionary=["visitor"]))
            if is_parquet
            else path.read_text()
        )
    assert kept.count("ann77") == kept.count("ann777") == 2
    assert "no views of 1 of 1 visitor" in footfall.store_forget("store", "ann").warnings[0]


def test_forget_finds_a_visitor_of_an_access_log_in_rejected_rows():
    line = '{} - - [29/Jun/2026:10:00:00 +0000] "GET /{} HTTP/1.1" 200 5 "-" "Fox (X11)"\n'
    text = "".join(line.format(who, page) for who in ("10.0.0.1", "10.0.0.12") for page in "abc")
    footfall.store_add(
        "store",
        write(
            "access.log",
            text.replace(
                '29/Jun/2026:10:00:00 +0000] "GET /c', '39/Jun/2026:10:00:00 +0000] "GET /c'
            ),
        ),
        max_rejected=2,
    )
    details = footfall.store_forget("store", "10.0.0.1 Fox (X11)").details
    assert (details["views_removed"], details["rejected_rows_removed"]) == (2, 1)
    footfall.store_add("store", write("next.log", line.format("10.0.0.12", "d?x=1")))
    assert [row[2] for row in lists("store")[0] if row[0] == "/a"] == ["/b", "/d"]


@pytest.mark.parametrize(
    "option",
    [
        {"item": "time"},
        {"timezone": "UTC"},
        {"where": "time~2026"},
        {"item_pattern": "(.)"},
        {"event": "item"},
    ],
)
def test_contradicting_the_first_add_is_refused(option):
    footfall.store_add("store", write_log(two_views(1)), timezone="Asia/Tokyo", where="item!=x")
    footfall.store_add("store", write_log(two_views(2, items="abx")), item="ITEM", where="item!=x")
    assert days_of("store") == {"2026-06-28": 2, "2026-06-29": 2}
    for call in (
        lambda: footfall.store_add("store", "views.csv", **option),
        lambda: lists("store", **option),
    ):
        with pytest.raises(UsageError, match=r"The store store was made with\w* --[a-z-]+(,| ')"):
            call()


def test_other_folders_are_left_alone():
    write_log(two_views(1), "logs/a.csv")
    footfall.store_add("store", "logs")
    before = snapshot()
    for call in (
        lambda: footfall.store_add("logs", "store"),
        lambda: footfall.store_add("store", "."),
        lambda: footfall.store_expire("logs", keep_days=1),
        lambda: footfall.store_forget("nowhere", "u"),
        lambda: footfall.also_viewed("store", output="store", overwrite=True),
        lambda: footfall.also_viewed("logs", output="store"),
    ):
        with pytest.raises(UsageError):
            call()
    with pytest.raises(DataError):
        footfall.store_add("new", write("logs/a.csv", "visitor,item,time\nu,a,never\n"))
    assert snapshot().keys() == before.keys()
    assert not Path("new").exists()


def test_the_first_format():
    shutil.copytree(FIXTURES / "formats" / "store-1", "store")
    assert lists("store", weights="view=1,buy=3")[0] == [
        ("007", 1, "帐篷", 3.5),
        ("帐篷", 1, "007", 1.5),
    ]
    log = write(
        "next.csv", "who;item;time;event\ngone;a;2026-06-30;view\nu;a;2026-06-29T16:00:00Z;view\n"
    )
    assert footfall.store_add("store", log).skipped == {"forgotten visitor": 1}
    assert days_of("store") == {"2026-06-19": 2, "2026-06-29": 2, "2026-06-30": 1}
    ledger = json.loads(Path("store/_store.json").read_text())
    write("store/_store.json", json.dumps(ledger | {"format_version": 2}))
    with pytest.raises(DataError, match=r"newer format\. Upgrade Footfall"):
        lists("store")
    write("store/_store.json", "{")
    with pytest.raises(DataError, match="is damaged"):
        footfall.store_add("store", log)
