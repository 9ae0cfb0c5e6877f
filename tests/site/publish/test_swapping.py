"""Readers, other publishers and kills, in the middle of a publish."""

import itertools
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import redis
import sqlalchemy

from footfall import DataError, RunError
from footfall.site.publish import mysql
from footfall.site.publish import redis as redis_site
from footfall.site.publish import site as rules
from footfall.writing import interrupts
from tests.support.processes import forked

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def night(number, items=300, length=20):
    """Every id shows the night, so a mixture cannot pass for a list."""
    return {
        item: [f"{number}:{item}:{rank}" for rank in range(length - number % 2)]
        for item in ["", *map(str, range(items))]
    }


def before_each_request(monkeypatch, action):
    """Calls `action` with each statement or Redis command, before a real client sends it."""

    def intercept(owner, name):
        send = getattr(owner, name)

        def sending(self, request, *rest, **more):
            action(str(request))
            return send(self, request, *rest, **more)

        monkeypatch.setattr(owner, name, sending)

    intercept(sqlalchemy.Connection, "exec_driver_sql")
    intercept(redis.connection.AbstractConnection, "send_packed_command")


def test_a_reader_never_sees_a_missing_or_mixed_list(site):
    nights = [night(number, 1500) for number in range(5)]
    site.publish(nights[0])
    seen, has_read, is_over = [], threading.Condition(), threading.Event()

    def read():
        with site.client() as client:
            for item in itertools.cycle(["0", "1499", "unknown", "750"]):
                seen.append((item, site.look_up_with(client, item)))
                with has_read:
                    has_read.notify()
                if is_over.wait(0.0005):
                    return

    with ThreadPoolExecutor() as pool:
        reader = pool.submit(read)
        try:
            for lists in [*nights[1:], None]:
                site.publish(lists) if lists else site.roll_back()
                with has_read:
                    so_far = len(seen)
                    has_read.wait_for(lambda at=so_far: len(seen) > at + 1 or reader.done(), 60)
        finally:
            is_over.set()
        reader.result()
    numbers = [
        [lists.get(item, lists[""]) for lists in nights].index(found) for item, found in seen
    ]
    assert [number for number, _ in itertools.groupby(numbers)][-5:] == [1, 2, 3, 4, 3]


@pytest.mark.parametrize("rolls_back", [False, True])
def test_a_kill_before_any_request_loses_nothing(site, monkeypatch, rolls_back):
    monkeypatch.setattr(redis_site, "ROWS_PER_COMMAND", 20)
    previous, live, new = (night(number, 3, 10) for number in range(3))

    def run_until(last):
        requests = itertools.count()
        before_each_request(
            monkeypatch, lambda _: next(requests) == last and os.kill(os.getpid(), signal.SIGKILL)
        )
        site.roll_back() if rolls_back else site.publish(new)

    after = (previous if rolls_back else new, live)
    site.publish(previous)
    site.publish(live)
    for last in itertools.count():
        status = forked(run_until, last)
        found = site.lists()
        site.roll_back()
        state = (found, site.lists())
        site.roll_back()
        assert state in ([(live, previous), after] if status else [after])
        if not status:
            break
        assert status == -signal.SIGKILL
        assert last < 500, "what killed runs leave must not cost each later one more requests"
        if state == after:
            site.publish(previous)
            site.publish(live)
    assert last >= 4
    # What the killed runs left has been cleared away, or will expire.
    lasting = [key for key in site.names() if site.kind != "redis" or site.run(f"TTL {key}") < 0]
    assert [key for key in lasting if "new" in key or "old" in key] == []


@pytest.mark.parametrize("is_first", [True, False])
def test_two_publishers_at_once(site, is_first):
    if not is_first:
        site.publish(night(0))
    both, together = [night(1, 2000), night(2, 2000)], threading.Barrier(2)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda lists: (together.wait(), site.publish(lists)), both))
    live = site.lists()
    site.roll_back()
    assert [live, site.lists()] in (both, both[::-1])


@pytest.mark.parametrize("site", ["redis"], indirect=True)
@pytest.mark.parametrize(
    ("meanwhile", "error", "words"),
    [
        (lambda site: site.publish(night(1, 30)), DataError, "no list for 20 of 30"),
        (lambda site: site.run(f"DEL {site.run('KEYS *:new:*')[0]}"), RunError, "dropped"),
    ],
)
def test_redis_checks_again_at_the_swap(site, monkeypatch, meanwhile, error, words):
    site.publish(night(1, 10))
    waiting = [meanwhile]
    before_each_request(
        monkeypatch, lambda sent: "WATCH" in sent and waiting and waiting.pop()(site)
    )
    with pytest.raises(error, match=words):
        site.publish(night(2, 10))
    assert site.look_up("0") == night(1)["0"]
    assert site.run("KEYS *:new:*") == []


@pytest.mark.parametrize("site", ["postgres", "mariadb", "sqlite"], indirect=True)
def test_a_second_publisher_gives_up_in_the_end(site, monkeypatch):
    site.publish(night(0))
    refusals = []

    def intrude(statement):
        if statement.startswith("SELECT item"):
            # Not sooner: the server may not yet have let go of the first publish's lock.
            monkeypatch.setattr(rules, "PATIENCE_SECONDS", 0)
            with pytest.raises(RunError, match="waiting for another") as refusal:
                site.roll_back()
            refusals.append(refusal)

    before_each_request(monkeypatch, intrude)
    site.publish(night(1))
    assert (len(refusals), site.lists()) == (1, night(1))


@pytest.mark.parametrize("site", ["postgres", "mariadb"], indirect=True)
def test_pages_get_through_while_a_transaction_holds_up_the_swap(site, monkeypatch):
    site.publish(night(0))
    tries = threading.Semaphore(0)
    before_each_request(monkeypatch, lambda statement: "RENAME" in statement and tries.release())
    with ThreadPoolExecutor() as pool, site.client("REPEATABLE READ") as slow:
        site.look_up_with(slow, "0")
        publisher = pool.submit(site.publish, night(1))
        assert all(tries.acquire(timeout=60) for _ in range(2))
        assert site.look_up("0") == night(0)["0"]
        slow.commit()
        publisher.result()
    assert site.lists() == night(1)


@pytest.mark.parametrize("site", ["postgres"], indirect=True)
def test_a_transaction_older_than_the_publish_finds_lists(site):
    site.publish(night(0))
    with site.client("REPEATABLE READ") as old:
        old.exec_driver_sql("SELECT 1")
        site.publish(night(1))
        assert site.look_up_with(old, "0") == night(1)["0"]


@pytest.mark.parametrize("site", ["mariadb"], indirect=True)
def test_mysql_rows_are_committed_before_the_pause(site, monkeypatch):
    site.publish(night(0))
    with site.client("REPEATABLE READ") as page:
        begin = "START TRANSACTION WITH CONSISTENT SNAPSHOT"
        # Not `time.sleep` itself, which a thread of an earlier test's Spark session also calls.
        clock = SimpleNamespace(sleep=lambda _: page.exec_driver_sql(begin))
        monkeypatch.setattr(mysql, "time", clock)
        site.publish(night(1))
        assert page.in_transaction()
        assert site.look_up_with(page, "0") == night(1)["0"]


@pytest.mark.parametrize("site", ["postgres"], indirect=True)
def test_a_server_that_hangs_up_during_the_load(site, monkeypatch):
    site.publish(night(0))
    import psycopg

    def hang_up(_statement):
        site.run(
            "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )

    copy = psycopg.Cursor.copy
    monkeypatch.setattr(
        psycopg.Cursor, "copy", lambda self, text: hang_up(text) or copy(self, text)
    )
    with pytest.raises(RunError, match="Check that it is up"):
        site.publish(night(1))
    assert site.lists() == night(0)


def test_a_request_to_stop_comes_before_the_swap_or_too_late(site, monkeypatch):
    def stopped_at(moment):
        requests = itertools.count()
        interrupts.watch()
        before_each_request(
            monkeypatch, lambda _: next(requests) == moment and signal.raise_signal(signal.SIGTERM)
        )
        try:
            site.publish(night(moment + 1, 3))
        except KeyboardInterrupt:
            os._exit(1)
        os._exit(0 if next(requests) > moment else 2)

    live, statuses = night(0, 3), []
    site.publish(live)
    while 2 not in statuses:
        statuses.append(forked(stopped_at, len(statuses)))
        live = live if statuses[-1] == 1 else night(len(statuses), 3)
        assert site.lists() == live
    assert set(statuses) == {0, 1, 2}
