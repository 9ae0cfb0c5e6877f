"""A connection that drops at the swap, or after it. The outcome says which lists are live."""

import os
import re
import signal

import pytest
import sqlalchemy

from footfall import RunError
from footfall.site.publish import outcome
from footfall.writing import interrupts
from tests.support.processes import forked
from tests.support.proxy import breaking

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

PREVIOUS, LIVE, NEW, OTHER = ({"a": [name]} for name in ("previous", "live", "new", "other"))
SWAP = {"redis": rb"RENAME", "postgres": rb"ATTACH PARTITION", "mariadb": rb"RENAME TABLE"}
FOR_GOOD = 10**6

on_servers = pytest.mark.parametrize("site", list(SWAP), indirect=True)


@pytest.fixture(params=["publish", "rollback"])
def change(request, site):
    """Makes the change through a proxy. `change.lists` are live after it."""
    site.publish(PREVIOUS)
    site.publish(LIVE)

    def through(proxy):
        behind = type(site)(site.kind, proxy.url)
        return behind.publish(NEW) if request.param == "publish" else behind.roll_back()

    through.lists = NEW if request.param == "publish" else PREVIOUS
    return through


def refusing(connections):
    return lambda proxy: setattr(proxy, "refusals", connections)


def live_and_previous(site):
    live = site.lists()
    site.roll_back()
    return live, site.lists()


def checked_as_told(site, message):
    if site.kind == "mariadb":
        return re.search(r"unless the table (\w+) is still there", message)[1] not in site.names()
    query, expected = re.search(r"it did if (.*) gives '?(\w+)", message).groups()
    return site.run(query) in (expected, [(expected,)])


@on_servers
@pytest.mark.parametrize("refusals", [0, 3])
def test_a_swap_whose_answer_is_lost_succeeds(site, change, refusals):
    with breaking(site.url, SWAP[site.kind], "answer", refusing(refusals)) as proxy:
        summary = change(proxy)
    assert live_and_previous(site) == (change.lists, LIVE)
    if refusals or site.kind != "redis":
        assert "went through" in summary.warnings[0]


@on_servers
def test_a_first_publish_whose_answer_is_lost(site):
    with breaking(site.url, SWAP[site.kind], "answer", refusing(3)) as proxy:
        type(site)(site.kind, proxy.url).publish(NEW)
    assert site.lists() == NEW


@on_servers
def test_a_swap_that_never_arrives_says_that_nothing_changed(site, change):
    with (
        breaking(site.url, SWAP[site.kind], "request", refusing(3)) as proxy,
        pytest.raises(RunError, match="nothing changed"),
    ):
        change(proxy)
    assert live_and_previous(site) == (LIVE, PREVIOUS)


@on_servers
@pytest.mark.parametrize("loses", ["answer", "request"])
def test_a_server_that_stays_away(site, change, loses, monkeypatch):
    monkeypatch.setattr(outcome, "LOOKING_SECONDS", 0.1)
    with (
        breaking(site.url, SWAP[site.kind], loses, refusing(FOR_GOOD)) as proxy,
        pytest.raises(RunError, match="may have gone through") as failure,
    ):
        change(proxy)
    assert "hunter2" not in str(failure.value)
    assert checked_as_told(site, str(failure.value)) == (loses == "answer")
    assert site.lists() == (change.lists if loses == "answer" else LIVE)


@on_servers
def test_a_swap_that_arrives_late_does_not_belie_the_message(site, change, monkeypatch):
    monkeypatch.setattr(outcome, "LOOKING_SECONDS", 5 if site.kind == "redis" else 0.3)
    with (
        breaking(site.url, SWAP[site.kind], "time", refusing(2)) as proxy,
        pytest.raises(RunError) as failure,
    ):
        change(proxy)
    words, lists = ("nothing changed", LIVE) if site.kind == "redis" else ("may have", change.lists)
    assert words in str(failure.value)
    assert site.lists() == lists


@pytest.mark.parametrize("site", ["redis", "postgres"], indirect=True)
def test_another_publisher_comes_before_the_second_look(site, change):
    with breaking(site.url, SWAP[site.kind], "answer", lambda _: site.publish(OTHER)) as proxy:
        change(proxy)
    assert live_and_previous(site) == (OTHER, change.lists)


@pytest.mark.parametrize("site", ["mariadb"], indirect=True)
def test_another_publishers_swap_is_not_taken_for_ones_own(site, change, monkeypatch):
    monkeypatch.setattr(outcome, "LOOKING_SECONDS", 0.1)
    look = outcome._look_again
    monkeypatch.setattr(outcome, "_look_again", lambda *given: site.publish(OTHER) and look(*given))
    with (
        breaking(site.url, SWAP[site.kind], "request") as proxy,
        pytest.raises(RunError, match="may have gone through"),
    ):
        change(proxy)
    assert live_and_previous(site) == (OTHER, LIVE)


@on_servers
def test_a_request_to_stop_while_the_answer_is_missing_is_too_late(site, change):
    def run():
        interrupts.watch()
        with breaking(
            site.url, SWAP[site.kind], "answer", lambda _: os.kill(os.getpid(), signal.SIGTERM)
        ) as proxy:
            change(proxy)

    assert (forked(run), site.lists()) == (0, change.lists)


@pytest.mark.parametrize("site", ["mariadb"], indirect=True)
@pytest.mark.parametrize("statement", [rb"= DEFAULT", rb"DROP TABLE"])
def test_a_failure_in_tidying_up_is_a_warning(site, change, statement):
    with breaking(site.url, rb"RENAME TABLE.*" + statement, "request") as proxy:
        (warning,) = change(proxy).warnings
    assert "tidying up" in warning
    assert live_and_previous(site) == (change.lists, LIVE)
    assert site.names() == ["also_viewed", "also_viewed__previous"]


@pytest.mark.parametrize("site", ["postgres", "mariadb", "sqlite"], indirect=True)
def test_a_failure_in_closing_is_a_warning(site, command, monkeypatch):
    site.publish(PREVIOUS)
    site.publish(LIVE)
    close = sqlalchemy.Connection.close

    def failing(connection):
        close(connection)
        raise sqlalchemy.exc.OperationalError("ROLLBACK", None, OSError("Connection reset"))

    with monkeypatch.context() as patch:
        patch.setattr(sqlalchemy.Connection, "close", failing)
        status, _, said = command("publish", "--rollback", site.url)
    assert (status, site.lists()) == (0, PREVIOUS)
    assert re.search("Warning: The swap went through.*Connection reset", said)


@pytest.mark.parametrize("site", ["mariadb"], indirect=True)
def test_mysql_keeps_a_users_comment_and_names_one_run(site):
    site.publish(PREVIOUS)
    site.run(r"ALTER TABLE also_viewed COMMENT 'Footfall lists, format 1; the shop''s \\ lists'")
    site.publish(LIVE)
    site.publish(NEW)
    comment = site.run("SHOW TABLE STATUS WHERE name = 'also_viewed'")[0].Comment
    assert re.fullmatch(
        r"Footfall lists, format 1; the shop's \\ lists \(run \w+\) \([^()]*\)", comment
    )
