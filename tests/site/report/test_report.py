import sys
from pathlib import Path

import pytest

import footfall
from footfall import DataError
from footfall.site.report import items
from tests.support.files import PROJECT, snapshot, write
from tests.support.processes import finished
from tests.support.results import table_of

CLICKS, CATALOG = (PROJECT / "examples" / name for name in ("clicks.csv", "catalog.csv"))


def test_the_command_and_each_engine_give_the_same_page(command, engine):
    footfall.also_viewed(CLICKS, top=3, output="lists/", quiet=True)
    status, printed, said = command("report", "lists", "--catalog", CATALOG, "-o", "a.html")
    assert (status, printed, "Wrote 69 rows to a.html" in said) == (0, "", True)
    footfall.report("lists", catalog=CATALOG, output="b.html", quiet=True, **engine)
    assert Path("a.html").read_bytes() == Path("b.html").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("lists", 2, "--output"),
        ("sqlite:///shop.db -o page.html", 2, "URL with --compare"),
        ("lists -o page.csv", 2, "ends in .html"),
        ("lists -o lists/page.html", 2, "would change lists"),
        ("lists -o page.html --picture image", 2, "Give --catalog"),
        ("lists -o page.html --catalog shop.csv --name title", 2, "'title'"),
        ("lists -o page.html --catalog absent.csv", 2, "--catalog: "),
        ("lists -o page.html --catalog latin.csv", 1, "--lookup-encoding"),
        ("lists -o page.html --catalog empty.csv", 1, "--catalog: "),
        ("lists -o page.html --catalog swapped.csv", 1, "first column must hold the ids"),
        ("lists -o page.html --catalog-key id", 2, "Give --catalog"),
        ("lists -o page.html --catalog shop.csv --catalog-key sku", 2, "'sku'"),
        ("lists -o page.html --compare absent/", 2, "--compare: "),
        ("empty.csv -o lists/page.html --compare lists", 2, "would change lists"),
        ("empty.csv -o page.html", 1, "no lists to show"),
    ],
)
def test_a_failure_changes_nothing(command, arguments, status, words):
    write("lists/part-0.csv", "item,rank,related\nA,1,B\n")
    write("empty.csv", "item,rank,related\n")
    write("shop.csv", "id,name\nA,Tea\n")
    write("swapped.csv", "name,id\nTea,A\n")
    write("latin.csv", "id,name\nA,Thé\n".encode("latin-1"))
    write("page.html", "yesterday's")
    before = snapshot()
    found, _, said = command("report", *arguments.split())
    assert (found, words in said, snapshot()) == (status, True, before), said


def test_too_many_items_are_refused(monkeypatch):
    monkeypatch.setattr(items, "MOST_ITEMS", 2)
    with pytest.raises(DataError, match="holds 2 items, and this one would have 3"):
        footfall.report(table_of({"A": ["B", "C"]}), output="page.html")


def test_the_benchmark_runs(browser, tmp_path):
    arguments = ["report", "--scale", 0.002, "--rounds", 1, "--folder", tmp_path]
    done = finished(sys.executable, "-m", "benchmarks", *arguments, cwd=PROJECT)
    assert (done.returncode, "Show another item" in done.stdout) == (0, True), done.stderr


@pytest.mark.parametrize(("key", "is_suggested"), [("Handle", True), ("SKU", False)])
def test_a_catalogue_that_has_only_the_parents_suggests_another_key(command, key, is_suggested):
    write("lists.csv", "item,rank,related\ntent,1,S1\nT1,1,S1\nS1,1,T1\n")
    write("shop.csv", "Handle,SKU\ntent,T1\nstove,S1\n")
    catalogue = ["--catalog", "shop.csv", "--catalog-key", key]
    status, _, said = command("report", "lists.csv", *catalogue, "-o", "page.html")
    assert (status, "give --catalog-key" in said) == (0, is_suggested)
