"""publish's checks, status, and compare with a site."""

import datetime
import json
import os
import random

import pytest

import footfall
from footfall import DataError, RunError, Summary
from footfall.site.publish import gate
from footfall.site.published import read_live, reader
from tests.site.publish.test_publish import MONDAY, TUESDAY, numbered, only
from tests.site.publish.test_swapping import night
from tests.support.files import FIXTURES, write
from tests.support.results import rows_of, table_of
from tests.support.views import write_log


def made(hours_ago, items="ABC", **options):
    """A real result, whose newest view is that old."""
    time = datetime.datetime.now(datetime.UTC) - datetime.timedelta(hours=hours_ago)
    log = write_log([("v", item, f"{time:%FT%TZ}") for item in items])
    return footfall.also_viewed(log, quiet=True, **options)


def status(site, **options):
    return {row["set"]: row for row in footfall.status(site.url, **options).to_pylist()}


def backfilled(numbers):
    return [(f"item {number}", 1, "A", None, "popular") for number in numbers]


def restore(site, fixture):
    (path,) = (FIXTURES / "formats" / fixture).glob(f"{site.kind}.*")
    for statement in path.read_text().splitlines():
        site.run(statement)


@pytest.mark.parametrize("force", [False, True])
def test_a_retry_keeps_the_previous_lists(site, force):
    site.publish(MONDAY)
    site.publish(TUESDAY)
    before = status(site)
    assert site.publish(rows_of(TUESDAY)[::-1], force=force).rows_written == 0
    assert (site.lists(), status(site)) == (TUESDAY, before)
    site.roll_back()
    assert site.lists() == MONDAY
    assert status(site)["live"] == before["previous"] | {"set": "live"}


def test_the_same_lists_from_newer_views_are_no_longer_stale(site):
    site.publish({"A": ["C"]})
    footfall.publish(made(100), site.url)
    with pytest.raises(DataError, match=r"stale. The newest view is 4 days old"):
        status(site, max_age="2d")
    assert footfall.publish(made(1), site.url).rows_written == 0
    assert status(site, max_age="2d")["previous"]["lists"] == 1


def test_lists_that_were_changed_by_hand_are_published_again(site, monkeypatch):
    monkeypatch.setattr(gate, "SAMPLED_LISTS", 2)
    site.publish(lists := night(0, 50, 2))
    site.run(
        """HSET footfall:also_viewed 7 '["X"]'"""
        if site.kind == "redis"
        else "UPDATE also_viewed SET related = 'X' WHERE item = '7'"
    )
    site.publish(lists, force=True)
    assert site.lists() == lists


def test_backfill_does_not_hide_lost_lists(site):
    site.publish(rows_of(numbered(range(10))) + backfilled(range(10, 100)))
    # As many come from views as before, but for other items.
    others = backfilled(range(3)) + rows_of(numbered(range(3, 13))) + backfilled(range(13, 99))
    with pytest.raises(DataError, match="no list from views for 3 of 10 live items with one"):
        site.publish(others)
    site.publish(others, max_shrink=3)
    site.roll_back()
    with pytest.raises(DataError, match="from views for 3 of 10"):
        site.publish(others)


def test_any_source_is_kept_and_only_views_or_none_count(site):
    sources = ["views", None, "pinned", "the merchandiser's own choice"]
    rows = [(str(number), 1, "A", None, source) for number, source in enumerate(sources)]
    assert site.publish(rows).details["lists_from_views"] == 2
    assert site.kind == "redis" or site.rows() == rows
    assert read_live(site.url, "also_viewed").from_views().tolist() == [True, True, False, False]


@only("mariadb", "postgres")
def test_a_source_that_does_not_fit_is_refused(site):
    with pytest.raises(DataError, match=r"The source .* cannot hold"):
        site.publish([("A", 1, "B", None, "\0" * 256)])


@only("sqlite")
def test_max_age(site):
    with pytest.raises(DataError, match=r"newest view is 2 days old .* --max-age is 2d"):
        footfall.publish(made(49), site.url, max_age="2d")
    assert not footfall.publish(made(47), site.url, max_age="2d").warnings
    (warning,) = footfall.publish(made(49), site.url, max_age="2d", force=True).warnings
    assert "older than the live lists" in warning
    (warning,) = site.publish(TUESDAY, max_age="2d").warnings
    assert "--max-age was not checked" in warning
    (warning,) = footfall.Summary.of(footfall.status(site.url, max_age="99999d")).warnings
    assert "the views may be older" in warning


@only("sqlite")
def test_a_result_of_the_first_release_is_as_old_as_its_last_day(site, monkeypatch):
    monkeypatch.setattr("time.time", lambda: datetime.datetime(2026, 7, 5, 12).timestamp())
    result = FIXTURES / "formats" / "result-1" / "folder"
    with pytest.raises(DataError, match=r"5 days old \(2026-06-29T23:59:59Z\)"):
        footfall.publish(result, site.url, max_age="5d")
    assert not footfall.publish(result, site.url, max_age="6d").warnings


@only("sqlite")
@pytest.mark.parametrize("command", ["also-viewed", "popular"])
def test_lists_without_times_are_as_old_as_their_run(site, monkeypatch, command):
    monkeypatch.delenv("SOURCE_DATE_EPOCH")

    def timeless(**changes):
        summary = json.loads(Summary.of(made(1)).to_json()) | {"command": command} | changes
        for name in ("as_of", "first_day", "last_day", "newest_view"):
            del summary[name]
        return table_of(MONDAY).replace_schema_metadata({"footfall.summary": json.dumps(summary)})

    with pytest.raises(DataError, match=r"The result is .* days old"):
        footfall.publish(timeless(ran_at="2020-01-01T00:00:00Z"), site.url, max_age="2d")
    assert not footfall.publish(timeless(), site.url, max_age="2d").warnings
    assert status(site, max_age="1h")["live"]["newest_view"] is None


@pytest.mark.parametrize("sampled", [100, 1000])
def test_max_change_refuses_by_compares_figure(site, monkeypatch, sampled):
    monkeypatch.setattr(gate, "SAMPLED_LISTS", sampled)
    monkeypatch.setattr(reader, "_LISTS_PER_REQUEST", 70)
    old, chance = night(0, 399, 12), random.Random(1)
    new = old | {item: ["x", "y", *old[item][:8]][::-1] for item in chance.sample(list(old), 200)}
    site.publish(old)
    measures = Summary.of(footfall.compare(site.url, table_of(new))).details["measures"]
    assert measures["top_10_changed"]["new"] == 0.1
    with pytest.raises(DataError, match=r"changes 10.0% .* \(9.9%\)"):
        site.publish(new, max_change="9.9%")
    assert site.publish(new, max_change=0.1, dry_run=True).details["top_10_changed"] == 0.1
    assert 0.05 < site.publish(new, max_change="40%").details["top_10_changed"] < 0.15
    assert site.lists() == new


def test_a_dry_run_checks_and_changes_nothing(site):
    site.publish(MONDAY, dry_run=True)
    assert not os.path.exists(site.url[10:]) if site.kind == "sqlite" else not site.names()
    site.publish(MONDAY)
    before = (site.names(), status(site))
    with pytest.raises(DataError, match="--max-shrink"):
        site.publish(numbered([1]), dry_run=True)
    with pytest.raises(RunError, match="no previous lists"):
        site.roll_back(dry_run=True)
    summary = site.publish(TUESDAY, dry_run=True)
    assert (summary.rows_written, summary.details["items_added"]) == (0, 1)
    assert (site.names(), status(site), site.lists()) == (*before, MONDAY)
    site.publish(TUESDAY)
    site.roll_back(dry_run=True)
    assert site.lists() == TUESDAY


@only("sqlite")
def test_a_surge_of_new_items_warns_unless_it_is_usual(site):
    said = [site.publish(numbered(range(count))).warnings for count in (400, 405, 500, 600)]
    assert [len(warnings) for warnings in said] == [0, 0, 1, 0]
    assert "95 new items" in said[2][0]


@only("sqlite")
def test_a_missing_file_is_named(site, command):
    write("lists.csv", "item,rank,related\nA,1,B\n")
    url = "sqlite:///my%20shop.db"
    for arguments in (
        ["status", url],
        ["related", url, "A"],
        ["compare", url, "lists.csv"],
        ["publish", "--rollback", url],
        ["serve", f"bought={url}", "--port", 0],
    ):
        code, _, said = command(*arguments)
        assert code
        assert said.startswith("footfall: There is no SQLite file my")
    said = command("report", "lists.csv", "--compare", url, "-o", "report.html")[2]
    assert "the SQLite file of --compare does not exist" in said
    assert sorted(os.listdir()) == ["lists.csv", "report.html"]
    command("publish", "lists.csv", url)
    assert command("status", url)[0] == 0


def test_status(site, command):
    site.publish(MONDAY, name="other")
    assert command("status", site.url)[::2] == (
        1,
        f"footfall: No lists named also_viewed are published in {site.shown}. Check the URL and "
        "--name.\n",
    )
    site.publish({"": ["A"], "A": ["B"]})
    result = made(30, backfill=True)
    summary = Summary.of(result)
    told = json.loads(summary.to_json()) | {"warnings": ["it's (\\) %s :é😀", "x" * 3000]}
    footfall.publish(
        result.replace_schema_metadata({"footfall.summary": json.dumps(told)}), site.url
    )
    live, previous = status(site).values()
    assert (live["as_of"], live["newest_view"]) == tuple(map(told.get, ("as_of", "newest_view")))
    assert [live[name] for name in ("lists", "lists_from_views", "warnings")] == [3, 3, 2]
    assert (previous["lists"], previous["rows"], previous["newest_view"]) == (1, 2, None)
    code, printed, said = command("status", site.url, "--max-age", "1d")
    assert (code, len(printed.splitlines()), "30 hours old" in said) == (1, 3, True)
    assert "warning: it's (\\) %s :é😀\n" in said
    assert command("status", site.url, "--max-age", "31h")[0] == 0


def test_lists_of_the_first_release_get_the_checks_that_are_possible(site):
    restore(site, "published-1")
    found = footfall.status(site.url, max_age="1s")
    assert found.select(["lists", "digest"]).to_pylist() == [{"lists": 1, "digest": None}] * 2
    assert "not checked" in Summary.of(found).warnings[0]
    with pytest.raises(DataError, match="--max-change"):
        site.publish(TUESDAY, max_change="10%")
    same = [("", 1, "A", None, "popular"), ("A", 1, "B", 1.5, "views"), ("A", 2, "C", 1, "views")]
    assert site.publish(same).rows_written == 0
    assert [row["rows"] for row in status(site).values()] == [3, None]
    site.roll_back()
    assert site.lists() == {"A": ["C"]}
    assert [row["rows"] for row in status(site).values()] == [None, 3]


def test_stored_records_are_read(site):
    restore(site, "published-1-records")
    live, previous = status(site).values()
    assert (live["newest_view"], previous["as_of"]) == ("2026-06-29T21:04:11Z", "2026-06-29")
    lists = read_live(site.url, "also_viewed")
    assert (lists.from_views().tolist(), lists.figures.warnings) == ([0, 1, 0], ["It's (late)."])
    assert site.publish(STORED).rows_written == 0
    assert status(site)["live"] == live
    site.roll_back()
    assert (site.lists(), status(site)["previous"]["digest"]) == ({"A": ["C"]}, live["digest"])


STORED = [("", 1, "A", None, "popular"), ("A", 1, "B", 1.5, "views"), ("B", 1, "A", None, "pinned")]


def test_a_swap_during_a_reading_starts_it_again(site, monkeypatch):
    monkeypatch.setattr(reader, "_LISTS_PER_REQUEST", 2)
    site.publish(night(0, 5))
    waiting, lists_of = [lambda: site.publish(night(1, 5))], reader.Published.lists_of

    def interrupted(self, items):
        found = lists_of(self, items)
        waiting and waiting.pop()()
        return found

    monkeypatch.setattr(reader.Published, "lists_of", interrupted)
    assert read_live(site.url, "also_viewed").rows["related"][0].as_py() == "1::0"


@only("redis")
def test_backfill_over_lists_of_the_first_release_is_not_silent(site):
    restore(site, "published-1")
    filled = [(item, 1, "B", None, "popular") for item in ("", "A")]
    assert "no list from views for 1 of 1 live item" in site.publish(filled).warnings[0]


@only("sqlite")
def test_the_same_day_is_not_older_than_a_result_of_the_first_release(site):
    footfall.publish(FIXTURES / "formats" / "result-1" / "folder", site.url)
    log = write("log.csv", "time,visitor,item\n2026-06-29 08:00,v,A\n2026-06-29 08:00,v,B\n")
    summary = footfall.publish(footfall.also_viewed(log), site.url, force=True)
    assert not any("older" in warning for warning in summary.warnings)
