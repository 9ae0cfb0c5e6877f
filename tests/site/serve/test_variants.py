"""A Shopify export, whose lists go by SKU and whose index goes by handle."""

import re
import shlex

import pytest

import footfall
from tests.support.files import PROJECT, write
from tests.support.processes import wait_for
from tests.support.results import table_of

pytestmark = pytest.mark.slow

EXPORT = """\
Handle,Title,Body (HTML),Variant SKU,Variant Price,Variant Inventory Qty,Status
dome,Dome tent,Dry,D2,90,0,active
dome,,,D3,99,5,
dome,,,D4,99,5,
dome,,,,,,
tunnel,Tunnel tent,Dry,T2,120,0,active
tunnel,,,T3,140,0,
lamp,Tent lamp,Bright,L1,9,2,active
mug,Mug,Tin,M1,4,1,active
mug,,,M2,5,1,
peg,Tent peg,Thin,P1,1,9,draft
"""
DOME = ["T2", "P1", "L1", "M2"]
LISTS = {"dome": DOME, "D2": DOME, "D3": DOME, "D4": DOME, "": ["D3", "M1", "T2"]}
MANUAL = (PROJECT / "docs" / "catalogue-search.md").read_text("utf-8").replace("\\\n", "")
INDEX, SERVE = map(shlex.split, re.findall(r"(?m)^footfall (.*products_export.*)", MANUAL))


@pytest.fixture(autouse=True)
def _shop(command):
    write("products_export.csv", EXPORT)
    assert command(*INDEX)[0] == 0
    footfall.publish(table_of(LISTS), "sqlite:///shop.db", quiet=True)
    rows = [
        f"{item},{rank},{other}\n" for item in LISTS for rank, other in enumerate(LISTS[item], 1)
    ]
    write("lists/lists.csv", "item,rank,related\n" + "".join(rows))


def test_the_command_of_the_manual_takes_variants_as_one_product(serve):
    server = serve(*SERVE[1:])
    assert sorted(server.ids("/search?q=tent")) == ["dome", "lamp"]
    for item in ("dome", "D2", "D4"):
        assert server.ids(f"/related?item={item}") == ["L1", "M2"]
    assert server.ids("/related?without=M2") == ["D3"]
    assert "Warning" not in server.log.read_text()
    write("products_export.csv", EXPORT.replace("140,0", "140,1").replace("99,5", "99,0"))
    wait_for(lambda: sorted(server.ids("/search?q=tent")) == ["lamp", "tunnel"], "the new stock")
    write("products_export.csv", re.sub(",([A-Z][0-9]),", r",new-\1,", EXPORT))
    wait_for(lambda: "none of the items of lists" in server.log.read_text(), "the refusal")
    assert server.ids("/related?item=D2") == ["L1", "M2"]


def test_a_parent_with_a_row_goes_by_its_variants_and_help_pages_bring_no_warning(serve):
    rows = "dome,,\nD3,dome,5\ntunnel,,1\nT2,tunnel,0\nlamp,,1\nL1,,1\nM1,,1\n"
    footfall.index(write("help/tents.txt", "A tent"), output="pages", quiet=True)
    catalogue = ["--catalog", write("stock.csv", f"sku,parent,stock\n{rows}"), "--parent", "parent"]
    server = serve("lists/", "shop-index", "pages", *catalogue, "--only", "stock>0")
    assert sorted(server.ids("/search?q=tent")) == ["dome", "lamp"]
    assert "Warning" not in server.log.read_text()


def test_a_variant_takes_what_it_leaves_empty_from_its_parents_row(serve):
    rows = "dome,,,1\nD2,dome,,\nlamp,,light,1\nL1,lamp,,\nmug,,cook,1\nM2,mug,tin,\nT2,,,0\n"
    catalogue = ["--catalog", write("stock.csv", f"sku,parent,kind,stock\n{rows}")]
    server = serve(
        "lists/", *catalogue, "--parent", "parent", "--only", "stock>0", "--show", "kind"
    )
    items = server.get("/related?item=D2").json()["items"]
    assert [(item["id"], item["kind"]) for item in items] == [("L1", "light"), ("M2", "tin")]


@pytest.mark.parametrize(
    ("source", "key", "example"),
    [
        ("shop-index", "Variant SKU", "'dome'"),
        ("lists/", "Handle", "'[A-Z][0-9]'"),
        ("sqlite:///shop.db", "Handle", "'[A-Z][0-9]'"),
    ],
)
def test_a_catalogue_with_other_ids_is_a_warning(serve, source, key, example):
    catalogue = ["--catalog", "products_export.csv", "--catalog-key", key]
    server = serve(source, *catalogue, "--only", "Status=active", "--workers", 2)
    assert server.get("/health").status_code == 200
    assert len(re.findall(f"lacks most ids .* such as {example}", server.log.read_text())) == 1
