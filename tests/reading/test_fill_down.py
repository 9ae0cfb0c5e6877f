import sqlite3
from contextlib import closing
from functools import partial
from itertools import permutations

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import footfall
from footfall import DataError, UsageError
from tests.support.engines import collected
from tests.support.files import write
from tests.support.reading import read, shrink

ORDERS = "Name,Status,price\n#1,paid,3\n#1,,199\n#2,refunded,500\n#2,,600\n"


def test_the_dearest_line_of_a_paid_order(engine):
    given = {"per": "Name", "by": "price", "where": "Status=paid", "n": 1, **engine}
    rows, summary = collected(footfall.top(write("a.csv", ORDERS), fill_down="Status", **given))
    assert ([row[:3] for row in rows], list(summary.warnings)) == ([("#1", "paid", "199")], [])
    rows, summary = collected(footfall.top("a.csv", **given))
    assert rows[0][2] == "3"
    assert summary.warnings[0].endswith("pass --fill-down Status.")


@pytest.mark.parametrize("rows", ["1,\n1,\n2,a\n", "1,a\n1,a\n1,\n", "1,a\n2,\n", "1,a\n2,b\n"])
def test_other_empty_values_bring_no_warning(rows):
    assert read(write("a.csv", f"id,x\n{rows}"), "id", where="x=a").account.warnings == []


VENDORS = "Handle,Status,Vendor\na,on,Acme\na,,\nb,on,Bolt\nb,,\nc,on,\nc,,\nd,on,Dyno\nd,,\n"


def test_a_group_without_a_value_does_not_hide_the_gaps_of_the_others():
    sparse = VENDORS + "".join(f"{n},on,{'Acme' * (n < 2)}\n{n},,\n" for n in range(50))
    for text in (VENDORS, sparse, "Handle,Vendor\n1,Acme\n1,\n2,\n"):
        (warning,) = read(write("a.csv", text), "Handle", where="Vendor!=Acme").account.warnings
        assert warning.endswith("pass --fill-down Vendor.")


def test_a_rare_value_and_rows_that_start_alike_by_chance_bring_no_warning():
    rows = "".join(f"{n},{'a' * (n % 25 == 0)}\n" + f"{n},\n" * (n % 40 == 0) for n in range(500))
    assert read(write("a.csv", f"second,x\n{rows}"), "x", where="x=a").account.warnings == []


@pytest.mark.parametrize("block", [None, 48, 52, 56])
def test_a_value_from_an_earlier_group_warns(monkeypatch, block):
    if block:
        shrink(monkeypatch, block=block)
    found = read(write("a.csv", VENDORS), "Vendor", fill_down="Vendor")
    assert found.values == ["Acme"] * 2 + ["Bolt"] * 4 + ["Dyno"] * 2
    (warning,) = found.account.warnings
    assert warning.startswith("In 1 row, 'Vendor' is empty in the first")
    assert warning.endswith("as in '{COL}{Vendor}'.")


@pytest.mark.parametrize("block", [4, 1000])
def test_the_fields_of_a_template_are_filled_together(monkeypatch, block):
    shrink(monkeypatch, block=block)
    found = read(write("a.csv", VENDORS), "Status", "Vendor", fill_down="{Status}{Vendor}")
    assert found.rows == [("on", name) for name in ("Acme", "Bolt", "", "Dyno") for _ in range(2)]
    assert found.account.warnings == []


@pytest.mark.parametrize(
    "rows", ["1,a\n2,\n3,\n4,b\n5,\n", "1,a\n,\n,\n2,b\n,\n", "1,\n2,\n3,a\n3,\n4,b\n4,\n"]
)
def test_filling_that_crosses_no_group_brings_no_warning(rows):
    assert read(write("a.csv", f"id,x\n{rows}"), "x", fill_down="x").account.warnings == []


@pytest.mark.parametrize("cancelled_lines", [1, 2])
def test_one_cancelled_order_among_many(cancelled_lines):
    orders = [f"{n},paid,\n{n},,\n" for n in range(100)]
    orders[2] = "2,paid,today\n" + "2,,\n" * (cancelled_lines - 1)
    name, kept = write("a.csv", "Name,Status,Cancelled\n" + "".join(orders)), "Cancelled="
    assert len(read(name, "Name", where=kept).account.warnings) == cancelled_lines - 1
    (warning,) = read(name, "Name", where=kept, fill_down="Cancelled").account.warnings
    assert warning.startswith("In 97 rows, 'Cancelled' is empty in the first")
    for columns in permutations(["Cancelled", "{Status}{Cancelled}"]):
        found = read(name, "Name", where=kept, fill_down=columns)
        assert (len(found.rows), found.account.warnings) == (198, [])


def test_the_warning_is_shown_when_no_row_is_left():
    name = write("a.csv", "Name,Cancelled\n1,today\n1,\n2,\n2,\n")
    with pytest.raises(DataError, match="filled from an earlier group"):
        read(name, "Name", where="Cancelled=", fill_down="Cancelled")


def test_a_group_that_only_first_rows_have_warns():
    name = write("a.csv", ORDERS)
    for result in (
        footfall.top(name, per="Status", by="price"),
        footfall.popular(name, basket="Name", item="price", per="Status"),
    ):
        assert collected(result)[1].warnings[0].endswith("pass --fill-down Status.")


@pytest.mark.parametrize("column", ["Vendor", "{Status}{Vendor}"])
def test_a_column_of_the_catalogue_is_told_its_own_flag(column):
    with pytest.raises(UsageError, match="takes --lookup-fill-down"):
        read(write("a.csv", ORDERS), "Name", fill_down=column)


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.lists(st.sampled_from(["", "", " ", "a", "b"]), min_size=1), min_size=1, max_size=3)
)
def test_across_blocks_and_never_across_files(monkeypatch, files):
    shrink(monkeypatch)
    expected, inputs = [], {"csv": [], "jsonl": [], "table": []}
    for number, values in enumerate(files):
        last = ""
        expected += [last := value.strip() or last for value in values]
        lines = "".join(f"1,{value}\n" for value in values)
        inputs["csv"].append(write(f"{number}.csv", f"n,x\n{lines}"))
        lines = "".join(f'{{"n":1,"x":"{value}"}}\n' for value in values)
        inputs["jsonl"].append(write(f"{number}.jsonl", lines))
        inputs["table"].append(pa.table({"x": [value or None for value in values]}))
    for some in inputs.values():
        assert read(some, "x", fill_down="x", threads=3).values == expected


def test_typed_columns():
    table = pa.table(
        {"n": [1.5, float("nan"), None], "c": pa.array(["a", None, "b"]).dictionary_encode()}
    )
    found = read(table, "n", "c", fill_down=["n", "c"])
    assert found.rows == [("1.5", "a"), ("1.5", "a"), ("1.5", "b")]


def test_neither_a_header_nor_a_broken_row_gives_a_value(monkeypatch):
    shrink(monkeypatch, block=4)
    name = write("a.csv", "n,x\n1,a\nn,x\n2,\n3,b,surplus\n4,\n5,\n6,c\n")
    found = read(name, "n", "x", fill_down="x", max_rejected=3)
    assert (found.rows, found.positions) == ([("1", "a"), ("2", "a"), ("6", "c")], [5, 6, 7])
    assert found.rejected[1]["reason"] == "would take 'x' from a row that cannot be read"


def test_a_catalogue_and_a_store():
    write("catalog.csv", "sku,live\nA,true\nB,\nC,false\nD,\n")
    for day in (1, 2):
        write(f"{day}.csv", f"visitor,item,time\nv,A,2026-03-0{day}\n,B,\n,D,\n")
    footfall.store_add("store", "1.csv", fill_down=["visitor", "time"])
    assert footfall.store_add("store", "2.csv").rows_used == 3
    lists = footfall.also_viewed(
        "store", catalog="catalog.csv", only="live=true", lookup_fill_down="live"
    )
    assert [row[:3:2] for row in collected(lists)[0]] == [
        ("A", "B"),
        ("B", "A"),
        ("D", "A"),
        ("D", "B"),
    ]


def test_a_spark_data_frame_has_no_order(spark):
    with pytest.raises(UsageError, match="no order to fill down in"):
        footfall.top(spark.range(3), per="id", by="id", fill_down="id")


def test_a_database_has_no_order():
    with closing(sqlite3.connect("a.db")) as database:
        database.execute("CREATE TABLE orders (x)")
    with pytest.raises(UsageError, match="no order to fill down in"):
        read("sqlite:///a.db", "x", table="orders", fill_down="x")


def test_a_rule_on_the_variants_of_a_catalogue_warns():
    write("catalog.csv", "Handle,Published,SKU\ntent,true,T1\ntent,,T2\nstove,true,S1\n")
    write("a.csv", "visitor,item,time\nv,T2,2026-03-05\nv,S1,2026-03-05\n")
    rules = {"catalog": "catalog.csv", "catalog_key": "SKU", "only": "Published=true"}
    (warning,) = collected(footfall.also_viewed("a.csv", **rules))[1].warnings
    assert warning.endswith("pass --lookup-fill-down Published.")
    rows, summary = collected(footfall.also_viewed("a.csv", lookup_fill_down="Published", **rules))
    assert (len(rows), list(summary.warnings)) == (2, [])


@pytest.mark.parametrize("key", [None, "1", "sku"])
def test_a_catalogue_with_its_ids_first_warns_of_all_but_its_gaps(key):
    write("catalog.csv", "Our products\nsku,live\nA,true\nA,\nB,true\n")
    write("a.csv", "visitor,item,time\nv,A,2026-03-05\nv,B,2026-03-05\n")
    lists = footfall.also_viewed("a.csv", catalog="catalog.csv", catalog_key=key, only="live=true")
    rows, summary = collected(lists)
    (warning,) = summary.warnings
    assert len(rows) == 2
    assert warning.startswith("--catalog: What stands above the header")


def test_a_title_that_only_the_first_variant_has_warns():
    write("catalog.csv", "Handle,Title,SKU\ntent,Tent,T1\ntent,,T2\nstove,Stove,S1\n")
    write("a.csv", "visitor,item,time\nv,T2,2026-03-05\nv,S1,2026-03-05\n")
    given = {"catalog": "catalog.csv", "catalog_key": "SKU"}
    for run in (
        partial(footfall.also_viewed, "a.csv", similar_by="Title", output="lists.parquet"),
        partial(footfall.report, "lists.parquet", output="report.html"),
    ):
        (warning,) = run(**given).warnings
        assert warning.endswith("pass --lookup-fill-down Title.")
        assert not run(**given, lookup_fill_down="Title").warnings
