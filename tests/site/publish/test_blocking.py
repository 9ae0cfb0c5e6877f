"""Redis answers nobody during a command, so none may take longer with more lists."""

import os
import signal

import pytest

import footfall
from footfall.site.publish import redis as redis_site
from footfall.site.published import read_live
from footfall.site.published import redis as hashes
from tests.site.publish.test_gate import STORED, restore
from tests.site.publish.test_publish import MONDAY, TUESDAY
from tests.site.publish.test_swapping import before_each_request, night
from tests.support.processes import forked, wait_for

pytestmark = [
    pytest.mark.parametrize("site", ["redis"], indirect=True),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]

_BRIEF = {"exists", "type", "hlen", "hget", "hmget", "hscan", "hset", "hdel", "expire", "persist"}
_BRIEF |= {"ttl", "unlink", "rename", "watch", "unwatch", "multi", "exec"}
_CONNECTING = {"auth", "hello", "select", "client", "config", "info"}


def test_no_command_grows_with_the_lists(site, monkeypatch):
    monkeypatch.setattr(hashes, "_PIECE_BYTES", 1000)
    site.publish(night(0, 3000, 2))
    site.run("HDEL footfall:also_viewed:about described_by")
    sent = []
    site.run("CONFIG RESETSTAT")
    before_each_request(monkeypatch, sent.append)
    for number in (1, 2, 3):
        site.publish(night(number, 3000, 2), max_change="100%")
    site.roll_back()
    footfall.status(site.url)
    assert read_live(site.url, "also_viewed").from_views().sum() == 3000
    with site.client() as client:
        used = {name.split("_")[1].split("|")[0] for name in client.info("commandstats")}
        assert used - _CONNECTING <= _BRIEF
        # Two sets were dropped, and freed aside. A RENAME over them would not do that.
        wait_for(lambda: client.info("memory")["lazyfreed_objects"] >= 2, "Redis to free them", 30)
        others = [key for key in site.names() if "about" in key or "items" in key]
        assert len(others) == 3
        assert max(len(value) for key in others for value in client.hvals(key)) <= 1000
    assert max(request.count('["') for request in sent) == 1000


def test_what_a_killed_run_loaded_is_unlinked_before_it_expires(site, monkeypatch):
    def killed():
        before_each_request(
            monkeypatch, lambda sent: "WATCH" in sent and os.kill(os.getpid(), signal.SIGKILL)
        )
        site.publish(MONDAY)

    assert forked(killed) == -signal.SIGKILL
    left = site.names()
    assert len(left) == 3
    assert all(site.run(f"TTL {key}") > 7 * 24 * 3600 for key in left)
    site.publish(MONDAY)
    assert set(left) < set(site.names())  # For all it knows, that run is still loading.
    monkeypatch.setattr(redis_site, "ABANDONED_AFTER_SECONDS", 60)
    for key in left:
        site.run(f"EXPIRE {key} {site.run(f'TTL {key}') - 61}")
    site.publish(TUESDAY)
    assert set(left).isdisjoint(site.names())


def test_items_in_pieces_are_read(site):
    restore(site, "published-1-pieces")
    assert read_live(site.url, "also_viewed").from_views().tolist() == [False, True, False]
    assert site.publish(STORED).rows_written == 0
