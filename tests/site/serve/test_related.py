import random
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy

import footfall
from footfall.databases import connected
from footfall.site.lookup.merging import NumberedLists
from footfall.site.lookup.sources import LiveLists
from footfall.site.publish import mysql
from tests.reference.related import related as defined
from tests.support.files import PROJECT
from tests.support.proxy import breaking
from tests.support.results import table_of

LISTS = {"A": ["X", "B", "Y"], "B": ["Y", "Z", "A"], "": ["P", "A", "X", "Q"]}
IDS = ["a", "A", "a ", "é", "帐篷", "'; --", "%s", ":x", *map(str, range(14))]


def pairs(table):
    assert table["rank"].to_pylist() == list(range(1, len(table) + 1))
    scores = (
        score and pytest.approx(score, rel=1e-13, abs=0) for score in table["score"].to_pylist()
    )
    return list(zip(table["related"].to_pylist(), scores, strict=True))


def made_up(chance):
    return {item: chance.sample(IDS, chance.randint(1, 12)) for item in ["", *IDS[:-3]]}


def published(lists, url):
    footfall.publish(table_of(lists), url, quiet=True, force=True)
    return url


@pytest.fixture(autouse=True)
def _without_settling(monkeypatch):
    monkeypatch.setattr(mysql, "SETTLING_SECONDS", 0)


def test_the_command_merges_a_cart_and_fills_from_the_fallback(command, sqlite_url):
    status, out, err = command("related", published(LISTS, sqlite_url), "A", "B", "C", "-n", 4)
    assert (status, out.split()) == (
        0,
        ["rank,related,score", "1,Y,1.3333333333333333", "2,X,1.0", "3,Z,0.5", "4,P,"],
    )
    assert err == "Warning: There is no list for 1 given item, such as 'C'.\n"


def test_a_history_favours_its_last_item():
    found = footfall.related(table_of(LISTS), "B", "A", recent=True, without="P", quiet=True)
    assert pairs(found) == [("X", 1), ("Y", 11 / 15), ("Z", 0.2), ("Q", None)]


def test_sums_that_are_equal_as_fractions_tie():
    lists = {"1": ["z", "a"], "2": ["p", "q", "a"], "3": [*"rstuv", "a"]}
    found = footfall.Lists(table_of(lists)).related(1, 2, 3, n=4)
    assert pairs(found) == [("a", 1), ("p", 1), ("r", 1), ("z", 1)]


@pytest.mark.parametrize("kind", ["table", "sqlite", "redis", "postgres", "mariadb"])
def test_every_source_follows_the_definition(kind, request):
    chance = random.Random(kind)
    lists = made_up(chance) | {"long" * 200: ["a"]}
    url = kind != "table" and published(lists, request.getfixturevalue(f"{kind}_url"))
    asked = [
        {
            "items": chance.choices([*lists, "none", "nul\0"], k=chance.randint(0, 6)),
            "n": chance.randint(1, 25),
            "recent": chance.random() < 0.5,
            "without": chance.sample(IDS, chance.randint(0, 3)),
        }
        for _ in range(150)
    ]
    with footfall.Lists(url or table_of(lists)) as source, ThreadPoolExecutor(3) as threads:

        def ask(items, **options):
            return pairs(source.related(items, **options))

        found = list(threads.map(lambda options: ask(**options), asked))
    assert found == [defined(lists, **options) for options in asked]


@pytest.mark.parametrize("kind", ["sqlite", "redis", "postgres", "mariadb"])
def test_a_sample_has_related_ids_alone(kind, request):
    lists = {str(number): [f"to {number}"] for number in range(30)}
    lists["long" * 200] = ["a"]  # MySQL then keeps the items as bytes.
    url = published(lists, request.getfixturevalue(f"{kind}_url"))
    with closing(LiveLists(url, "also_viewed")) as live:
        assert sorted(live.sample_ids(99)) == sorted(related for (related,) in lists.values())
        assert 0 < len(live.sample_ids(5)) <= 5


@pytest.mark.parametrize("recent", [False, True])
def test_the_documented_sql_is_the_same_lookup(database_url, recent):
    page, chance = (PROJECT / "docs" / "serving.md").read_text("utf-8"), random.Random(1)
    query = re.search("```sql\n(.*?)```", page, re.DOTALL)[1]
    if recent:
        query = query.replace("1e0", re.search("`(CASE item .*?)`", page)[1])
    with connected(published(lists := made_up(chance), database_url)) as connection:
        for first, second in (chance.sample(IDS, 2) for _ in range(60)):
            rows = connection.execute(sqlalchemy.text(query), {"first": first, "second": second})
            found = [(item, score and pytest.approx(float(score))) for item, score in rows]
            assert found == defined(lists, [first, second], recent=recent)


def test_open_lists_follow_a_publish_and_outlive_a_lost_connection(redis_url):
    published(LISTS, redis_url)
    with (
        breaking(redis_url, b"HMGET.*\nA\r", "request") as proxy,
        footfall.Lists(proxy.url) as lists,
    ):
        assert pairs(lists.related("A", n=1)) == [("X", 1)]
        published({"A": ["N"]}, redis_url)
        assert pairs(lists.related("A")) == [("N", 1)]


def test_a_cart_is_one_request(sqlite_url):
    statements = []

    def note(_connection, _cursor, statement, *_):
        statements.append(statement)

    with footfall.Lists(published(LISTS, sqlite_url)) as lists:
        sqlalchemy.event.listen(sqlalchemy.Engine, "before_cursor_execute", note)
        lists.related("A", "B", "C")
        sqlalchemy.event.remove(sqlalchemy.Engine, "before_cursor_execute", note)
    assert len(statements) == 1


def test_what_is_refused(sqlite_url):
    with pytest.raises(footfall.DataError, match="No lists named other"):
        footfall.Lists(published(LISTS, sqlite_url), name="other")
    with footfall.Lists(sqlite_url) as lists, pytest.raises(footfall.UsageError, match="An item"):
        lists.related(1.5)
    with pytest.raises(footfall.UsageError, match="closed"):
        lists.related("A")


def test_items_that_may_not_be_given_take_no_places():
    chance = random.Random(2)
    for _ in range(300):
        lists, items, only = (
            made_up(chance),
            chance.sample(IDS, 3),
            chance.sample(IDS, chance.randint(0, 20)),
        )
        found = NumberedLists.of(lists).merged(items, count := chance.randint(1, 6), only=only)
        assert found == defined(lists, items, count, without=set(IDS) - set(only))


def test_variants_that_are_left_out_take_no_places():
    sizes = [f"shirt {size}" for size in range(30)]
    lists = NumberedLists.of({"cap S": ["cap M", *sizes, "sock"], "": ["shirt 7", "hat", "bag"]})
    products = dict.fromkeys(sizes, "shirt") | {"cap S": "cap", "cap M": "cap", "hat": "hats"}
    found = lists.merged(["cap S"], 3, without=["hats"], products=products)
    assert [item for item, _ in found] == ["shirt 0", "sock", "bag"]


def test_long_lists_and_a_long_history():
    chance, ids = random.Random(3), [f"i{number}" for number in range(400)]
    lists = {item: chance.sample(ids, 150) for item in ["", *ids[:25]]}
    for recent in (False, True):
        found = footfall.Lists(table_of(lists)).related(ids[:25], n=10**9, recent=recent)
        assert pairs(found) == defined(lists, ids[:25], 400, recent)


def test_rows_may_be_in_any_order_and_places_count_rather_than_ranks():
    rows = [("A", 9, "Z"), ("B", 1, "A"), ("A", 2, "Y")]
    lists = footfall.Lists(table_of([(*row, None, None) for row in rows]))
    assert pairs(lists.related("A")) == [("Y", 1), ("Z", 0.5)]
    with pytest.raises(footfall.DataError, match="'A' has rank 2 twice"):
        footfall.Lists(table_of([("A", 2, "Y", None, None)] * 2))


def test_an_empty_result_gives_no_rows():
    assert len(footfall.related(table_of(LISTS).slice(0, 0), "A", quiet=True)) == 0
