"""What a shop sees of each rule, and what it is told when one is wrong."""

import csv
import datetime
import gzip
import random

import pyarrow as pa
import pytest

import footfall
from footfall import DataError, UsageError
from tests.reference.also_viewed import also_viewed as definition
from tests.reference.also_viewed import with_options
from tests.support.engines import collected
from tests.support.files import write
from tests.support.views import AS_OF, YESTERDAY, aged, assert_same_lists, lists, write_log

CATALOG = """id,group,name,stock,price
tee-s,tee,Cotton shirt,no,10
tee-m,tee,Cotton shirt,yes,10
tee-l,tee,Cotton shirt,yes,10
mug,,Enamel mug,yes,13
cap,,Cotton cap,yes,13.01
cup,,Enamel cups,yes,
帐篷,,双人帐篷,yes,90
天幕,,帐篷天幕,yes,50
"""
VISITS = ["tee-s tee-m mug", "tee-s mug", "tee-l cap", "tee-s cap mug", "tee-l 帐篷"]


def shop(**options):
    views = [(f"v{n}", item, YESTERDAY) for n, visit in enumerate(VISITS) for item in visit.split()]
    catalog = write("catalog.csv", CATALOG)
    rows, summary = collected(footfall.also_viewed(write_log(views), catalog=catalog, **options))
    by_item = {}
    for item, _, related, score, source in rows:
        by_item.setdefault(item, []).append((related, score or source))
    return by_item, summary.warnings


def test_variants_count_together_and_show_once():
    found, _ = shop(parent="group", only="stock=yes")
    assert found["tee"] == found["tee-s"] == found["tee-l"] == [("mug", 3), ("cap", 2), ("帐篷", 1)]
    assert found["mug"] == [("tee-l", 3), ("cap", 1)]


def test_a_share_is_exact_at_its_edge():
    assert shop(within="price=30%")[0]["tee-s"] == [("mug", 3), ("tee-m", 1)]


def test_new_products_get_lists_and_get_seen():
    found, _ = shop(similar_by="name", parent="group", top=2, explore=1)
    assert (found["cup"], found["天幕"]) == ([("mug", "similar")], [("帐篷", "similar")])
    assert found["mug"] == [("tee-s", 3), ("cup", "similar")]


def test_a_spreadsheet_of_pins_and_what_is_wrong_in_it():
    pins = """Pins for June;;;
Item;Related;Rank;Until
mug;cup;2;30.06.2026
mug;天幕;;29.06.2026
mug;tee-s;;
mug;lamp;2,0;
mug;cup;;
cap;cap;;
;mug;;
"""
    block = pa.table({"item": ["mug", ""], "related": ["tee-s", "mgu"]})
    found, warnings = shop(pin=write("pins.csv", pins), block=block, top=4)
    assert found["mug"] == [("cap", 1), ("cup", "pinned"), ("lamp", "pinned"), ("tee-m", 1)]
    assert warnings == [
        "--block: in line 2 (',mgu'), an item is in neither the views nor the catalogue.",
        "--pin: in line 6 ('mug,lamp'), an item is in neither the views nor the catalogue.",
        "--pin: in line 9 (',mug'), an id is missing.",
        "--pin: in line 5 ('mug,tee-s'), --block overrides the pin.",
        "--pin: in line 7 ('mug,cup'), a product is pinned twice to one list, "
        "and its first row counts.",
        "--pin: in line 8 ('cap,cap'), a product is pinned to itself, and is left out.",
        "--pin: in line 6 ('mug,lamp'), another pin has that rank, so it takes the next free one.",
    ]


@pytest.mark.parametrize("rule", [{"only": "price<2"}, {"within": "price=0.5"}])
def test_prices_that_can_be_read_in_two_ways(rule):
    log = write_log([("v", item, YESTERDAY) for item in "ABC"])
    rule = rule | {"catalog": write("c.csv", 'item,price\nA,"1,200"\nB,"1,300"\nC,"2,500"\n')}
    with pytest.raises(DataError, match="with --lookup-decimal"):
        lists(log, **rule)
    assert {row[2] for row in lists(log, lookup_decimal=",", **rule)[0]} == {"A", "B"}


def test_a_header_alone_pins_nothing():
    assert shop(pin=write("pins.csv", "item,related\n")) == shop()


def test_a_shopify_export_has_rows_with_empty_values():
    catalog = write("products.csv", "Handle,Published,SKU\ntent,true,T1\ntent,,T2\nmug,false,M1\n")
    log = write_log([("u", item, YESTERDAY) for item in ("tent", "mug", "T1", "M1")])
    for key, listed in ((None, "tent"), ("SKU", "T1")):
        rows, _ = lists(log, catalog=catalog, catalog_key=key, only="Published=true")
        assert {row[2] for row in rows} == {listed}


@pytest.mark.parametrize("rule", [{"same": "shelf"}, {"max_per": "shelf=1"}])
def test_values_that_differ_in_letter_case_bring_a_warning(rule):
    catalog = write("catalog.csv", "id,shelf\na,Camping\nb,camping\nc,camping\n")
    log = write_log([("u", item, YESTERDAY) for item in "abc"])
    (warning,) = lists(log, catalog=catalog, **rule)[1].warnings
    assert "'Camping' and 'camping' count as different" in warning


def test_one_basket_on_a_thin_day_does_not_set_the_fallback():
    views = [(f"v{n}", "usual", aged(2)) for n in range(5)] + [("u", "odd", aged(1))]
    firsts = [
        lists(write_log(views), backfill=True, backfill_days=days)[0][0][2] for days in (1, 2)
    ]
    assert firsts == ["odd", "usual"]


def test_similar_items_are_met_through_the_rarest_words_first():
    names = [f"plain mug {number}x" for number in range(3000)] + ["zebra mug", "zebra plain mug"]
    catalog = pa.table({"id": list(map(str, range(len(names)))), "name": names})
    rows, _ = lists(write_log([("u", "0", YESTERDAY)]), catalog=catalog, similar_by="name", top=2)
    assert (len(rows), [row[2] for row in rows if row[0] == "3000"]) == (6004, ["3001", "0"])


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"explore": 1}, UsageError, "Give --similar-by"),
        ({"similar_by": "name", "top": "all"}, UsageError, "Give -n a number"),
        ({"boost": "stock=yes"}, UsageError, "such as brand=Acme:1.5"),
        ({"within": "price"}, UsageError, "such as price=30%"),
        ({"within": "name=1"}, DataError, "is not an amount"),
        ({"pin": "catalog.csv"}, UsageError, "--pin: .* item and related"),
        ({"pin": pa.table({"item": ["a"], "related": ["b"], "rank": ["top"]})}, DataError, "rank"),
        ({"basket": "visitor", "visitor": "visitor"}, UsageError, "each other's place"),
        ({"basket": "visitor", "session": "30m"}, UsageError, "a visit is one basket"),
    ],
)
def test_mistakes(options, error, words):
    with pytest.raises(error, match=words):
        shop(**options)


def test_a_variant_takes_what_it_leaves_empty_from_its_parents_row():
    rows = ["tent,,camp", "T2,tent,", "T3,tent,", "mug,,camp", "cap,,wear", "C1,cap,camp"]
    catalog = write("catalog.csv", "\n".join(["SKU,Parent,Categories", *rows, "C2,cap,"]))
    log = write_log([("u", item, YESTERDAY) for item in ("T2", "mug", "C2", "C2")])
    found, _ = lists(log, catalog=catalog, parent="Parent", same="Categories")
    assert [row[2] for row in found if row[0] == "T3"] == ["C1", "mug"]


def test_a_parent_that_is_a_variant_is_refused():
    catalog = write("catalog.csv", "id,group\na,b\nb,c\n")
    with pytest.raises(DataError, match="'b' is the parent of 'a' and a variant"):
        lists(write_log([("u", "a", YESTERDAY)]), catalog=catalog, parent="group")


def test_baskets_with_and_without_times(engine):
    chance = random.Random(1)
    midnight = datetime.datetime.combine(AS_OF, datetime.time())
    lines = [
        (
            f"o{chance.randrange(40)}",
            f"i{chance.randrange(20)}",
            midnight - datetime.timedelta(chance.random() * 3),
            "",
        )
        for _ in range(200)
    ]
    log = write_log(lines)
    expected = with_options(lines, AS_OF, session="all")
    assert_same_lists(lists(log, basket="visitor", **engine)[0], expected)
    footfall.store_add("store", log, basket="visitor")
    assert_same_lists(lists("store", **engine)[0], expected)
    bare = write("orders.csv", "order,product\n,a\n" + "".join(f"{a},{b}\n" for a, b, *_ in lines))
    rows, summary = lists(bare, basket="order", **engine)
    assert_same_lists(rows, definition([(*line[:2], YESTERDAY) for line in lines], AS_OF))
    assert (summary.skipped, summary.warnings) == ({"no basket": 1}, [])
    assert summary.columns["basket"] == "order"
    assert "as_of" not in summary.details


@pytest.mark.parametrize(
    "arguments",
    [
        ["also-viewed", "--days", "7"],
        ["evaluate"],
        ["pairs", "--step", "daily"],
        ["store", "add", "s"],
    ],
)
def test_what_needs_times_refuses_baskets_without(command, arguments):
    orders = write("orders.csv", "order,product\n1,a\n1,b\n")
    status, _, said = command(*arguments, orders, "--basket", "order")
    assert (status, "needs times" in said) == (2, True)


@pytest.fixture(scope="module")
def retail(public_data):
    lines = []
    for path in sorted((public_data / "online-retail").glob("*.csv.gz")):
        with gzip.open(path, "rt", newline="") as file:
            lines += csv.DictReader(file)
    return lines


def test_the_baskets_of_online_retail(public_data, retail):
    as_of, last_days = datetime.date(2011, 12, 10), {}
    for line in retail:
        last_days[line["InvoiceNo"]] = datetime.date.fromisoformat(line["InvoiceDate"][:10])
    views = [
        (line["InvoiceNo"], line["StockCode"].strip(), last_days[line["InvoiceNo"]])
        for line in retail
    ]
    options = {"basket": "InvoiceNo", "item": "StockCode", "max_visit_items": 100}
    rows, _ = lists(public_data / "online-retail", time="InvoiceDate", **options)
    assert_same_lists(rows, definition(views, as_of, max_visit_items=100))
    bare = pa.table(
        {"InvoiceNo": [view[0] for view in views], "StockCode": [view[1] for view in views]}
    )
    expected = definition([(*view[:2], YESTERDAY) for view in views], AS_OF, max_visit_items=100)
    assert_same_lists(lists(bare, **options)[0], expected)


@pytest.mark.parametrize(("age", "is_warned"), [(1, True), (2, False)])
@pytest.mark.parametrize("job", [footfall.also_viewed, footfall.popular])
def test_removed_products_bring_a_warning_only_while_people_view_them(job, age, is_warned, capsys):
    views = [(f"v{n}", item, aged(day)) for n in range(9) for item in "AB" for day in (1, 2)]
    log = write_log(
        views + [(f"v{n}", "gone", aged(age)) for n in range(6)] + [("w", "0", aged(2))]
    )
    found = job(log, catalog=pa.table({"id": ["A", "B"]}), quiet=False)
    said = "2 viewed items, such as " + ("'gone', with 25%" if is_warned else "'0', with 0%")
    assert said in capsys.readouterr().err
    assert len(collected(found)[1].warnings) == is_warned


def test_rows_that_cannot_do_what_they_say():
    pins = write("pins.csv", "item,related,rank\nmug,cup,\nmug,cap,3\nmug,天幕,\nmug,帐篷,\n")
    blocks = write("blocks.csv", "item,related,until\ncap,mug,2026-01-31\ncap,cup,\n")
    found, warnings = shop(pin=pins, block=blocks, top=2)
    assert found["mug"] == [("cup", "pinned"), ("天幕", "pinned")]
    assert "mug" not in dict(found["cap"])
    assert "in line 2 ('cap,mug'), until is ignored" in warnings[0]
    assert "line 3 ('mug,cap'), line 5 ('mug,帐篷'), the pin's place is past --top 2" in warnings[1]


@pytest.mark.parametrize("text", ["", "\n"])
def test_a_failed_export_does_not_lift_every_block(text):
    with pytest.raises(DataError, match="--block: It is empty"):
        shop(block=write("blocks.csv", text))


@pytest.mark.parametrize("until", ["01/02/2027", "46387", "next week"])
def test_an_unclear_date_of_a_pin_gets_advice_that_works(until):
    with pytest.raises(DataError, match="such as 2026-06-30") as raised:
        shop(pin=write("pins.csv", f"item,related,until\nmug,cup,{until}\n"))
    assert "--time-format" not in str(raised.value)
