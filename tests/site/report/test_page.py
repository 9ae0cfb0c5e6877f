import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

import footfall
from footfall.site.report import blocks, catalogue
from tests.support.browser import on_each_screen
from tests.support.files import PROJECT, write

CLICKS, CATALOG = (PROJECT / "examples" / name for name in ("clicks.csv", "catalog.csv"))
PICTURE = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' width='9' height='9'/%3E"
BACKFILLED = [
    ("", 1, "B", None, "popular"),
    ("", 2, "A", None, "popular"),
    ("A", 1, "B", 2.5, "views"),
    ("A", 2, "C", None, "popular"),
    ("B", 1, "A", 2.5, "views"),
    ("D", 1, "B", None, "popular"),
    ("D", 2, "A", None, "popular"),
]
MARKUP = [
    "<script>alert(1)</script>",
    "</script><img src=x onerror=alert(2)>",
    "\"'><svg onload=alert(3)>",
    "<!-- &amp; $blocks ${script} {{x}} \\u003c",
    "a+b &item=c#d %41 \u2028 😀 商品",
    "javascript:alert(4)",
    "__proto__",
]


def test_search_and_click_through_offline(report):
    lists = footfall.also_viewed(CLICKS, top=5, quiet=True)
    shown, rows = report(lists, CATALOG), lists.to_pylist()
    page = shown.page

    def check(item):
        own = [row for row in rows if row["item"] == item]
        assert (shown.title, shown.names) == (item, [row["related"] for row in own])
        assert shown.texts("#list .score") == [f"{row['score']:.4g}" for row in own]
        assert shown.texts("#list .source") == ["views"] * 5

    assert sorted(shown.search("BIKE")) == ["Bike helmet", "Bike lights", "Road bike"]
    page.keyboard.press("ArrowUp")
    shown.after(lambda: page.keyboard.press("Enter"))
    check("Road bike")
    assert shown.texts("#item .note") == ["cycling · 1249.00"]
    following = shown.names[1]
    shown.after(page.locator("#list a").nth(1).click)
    check(following)
    shown.after(page.go_back)
    check("Road bike")
    page.wait_for_selector("#list li:nth-child(5) .picture.loaded")
    assert [url for url in page.requested if not url.startswith(("file:", "data:"))] == []
    assert shown.summary.warnings == []


def test_search(report):
    names = {"70": "Tea pot, blue", "7": "Pot", "007": "Crème pot", "x": "Potato", "y": "电水壶"}
    lists = {"7": ["70", "007", "x", "y"], "x": ["70"]}
    shown = report(lists, {"sku": list(names), "Product Name": list(names.values())})
    assert shown.search("pot") == ["Pot", "Potato", "Tea pot, blue", "Crème pot"]
    assert shown.search("7") == ["Pot", "Tea pot, blue", "Crème pot"]
    assert shown.search(" blue  TEA") == ["Tea pot, blue"]
    assert shown.search("creme") == ["Crème pot"]
    assert shown.search("水壶") == ["电水壶"]
    assert (shown.search(".*"), shown.texts("#matches")) == ([], ["No item matches."])


def test_markup_stays_text(report):
    lists = {item: [other for other in MARKUP if other != item] for item in MARKUP}
    names = {item: f"{item}!" for item in MARKUP}
    columns = {"id": [*MARKUP], "name": [*names.values()], "category": MARKUP, "image": MARKUP}
    # The first is in a warning, as an item that the catalogue lacks.
    shown = report(lists | {"<b>": [MARKUP[0]]}, columns)
    for one, related in lists.items():
        assert shown.search(names[one]) == [names[one]]
        shown.after(shown.page.locator("#matches a").click)
        assert (shown.title, shown.names) == (names[one], [names[other] for other in related])
        assert shown.texts("#item .note") == [f"{one} · {one}"]
    assert shown.open("<i>x</i>").title == "<i>x</i>"
    assert "'<b>'" in shown.page.text_content("#left-out")
    assert shown.page.locator("img, [onload], [onerror], #item i, #left-out b").count() == 0
    assert len(shown.page.requested) == 1


def test_backfill_and_the_fallback_list(report):
    shown = report(BACKFILLED, {"id": list("ABCDE")}).open("A")
    assert shown.lines("#list .measure") == [("views", "2.5"), ("popular",)]
    assert shown.texts("#item dd") == ["2 items", "2 lists"]
    for without_list in ("C", "E", "unknown"):
        assert shown.open(without_list).names == ["B", "A"]
        assert "gets the fallback list" in shown.page.text_content("#list-note")
    assert shown.after(shown.page.locator("#item a").click).title == "Fallback list"
    assert shown.lines("#coverage .share") == [
        ("Items that some list recommends", "3 of 5", "60%"),
        ("Catalogue items with a list", "3 of 5", "60%"),
        ("Lists of full length (2)", "2 of 3", "66.7%"),
        ("Places filled from views", "2 of 5", "40%"),
    ]
    assert shown.texts("#coverage .headline") == ["3 lists with 5 places"]
    assert shown.texts("#concentration .headline") == ["40% of places go to the top 1 of 5 items"]
    assert shown.lines(".leaders a") == [("A", "2"), ("B", "2"), ("C", "1")]


def test_only_a_fallback_list(report):
    shown = report({"": ["A"]})
    assert shown.names == ["A"]
    assert "No item has a list" in shown.page.text_content("#concentration")


def test_coverage_counts_every_id_of_a_viewed_product(report):
    write("log.csv", "time,visitor,item\n2026-03-01,v,A1\n2026-03-01,v,B\n2026-03-01,w,C\n")
    write("catalog.csv", "id,model\nA1,A\nA2,A\nB,\nC,\nD1,D\n")
    footfall.also_viewed("log.csv", catalog="catalog.csv", parent="model", output="lists.parquet")
    share = report("lists.parquet").lines(".share")[1]
    assert share == ("Viewed items with a list from views", "4 of 5", "80%")


@pytest.mark.parametrize("output", ["lists.parquet", "lists/"])
def test_the_charts_of_the_run(report, output):
    views = ["1,v,A", "1,v,B", "1,w,C", "4,v,A", "4,v,B", "4,w,A", "4,x,A", "4,,A", "4,,B", "0,v,A"]
    write("log.csv", "time,visitor,item\n" + "".join(f"2026-03-0{day}\n" for day in views))
    footfall.also_viewed("log.csv", output=output, max_rejected=1, quiet=True)
    shown = report(output)
    assert shown.lines("#account .line") == [
        ("Used", "7", "70%"),
        ("Skipped: no visitor", "2", "20%"),
        ("Rejected as unreadable", "1", "10%"),
    ]
    assert shown.lines(".share")[1] == ("Viewed items with a list from views", "2 of 3", "66.7%")
    assert shown.texts("#days .headline") == ["7 views on 2 days, and none on 2 days between"]
    first, last = shown.page.locator(".day").all()
    assert first.bounding_box()["height"] / last.bounding_box()["height"] == pytest.approx(3 / 4)
    last.hover()
    assert shown.texts("#day") == ["4 views on Wed, 4 Mar 2026"]


def test_a_result_of_ids_says_what_it_lacks(report):
    shown = report(write("part-r-00000", "A\tB,C\n"))
    assert (shown.names, shown.texts("#list .measure")) == (["B", "C"], [])
    assert [reason.split()[0] for reason in shown.texts("#left-out li")] == [
        "Views",
        "Scores",
        "Names",
    ]


def test_scores_of_any_size(report):
    scores = [1.23456e12, 9999.96, 12, 0.00123456, 1.23456e-27, 0, -2.5]
    shown = report([("A", at, f"B{at}", one, "views") for at, one in enumerate(scores, 1)])
    expected = ["1,235,000,000,000", "10,000", "12", "0.001235", "1.235e-27", "0", "-2.5"]
    assert shown.texts("#list .score") == expected


def test_random_lists_across_blocks(report, monkeypatch):
    monkeypatch.setattr(blocks, "ITEMS_PER_BLOCK", 7)
    chance, ids = random.Random(1), [f"i{number}" for number in range(45)]
    lists = {item: chance.sample(ids, chance.randint(1, 9)) for item in chance.sample(ids, 30)}
    shown = report(lists, {"id": ids, "name": [item.upper() for item in ids]})
    appearances = Counter(item for related in lists.values() for item in related)
    for item in ids:
        assert shown.open(item).names == [related.upper() for related in lists.get(item, [])]
        assert int(shown.texts("#item dd")[1].split()[0]) == appearances[item]


def test_200_000_items_put_only_one_list_in_the_document(report):
    count = 200_000
    ids, owners = pa.array([f"sku-{number}" for number in range(count)]), np.arange(2 * count) // 2
    ranks = np.arange(2 * count) % 2 + 1
    related = ids.take((owners + ranks) % count)
    shown = report(pa.table({"item": ids.take(owners), "rank": ranks, "related": related}))
    assert len(shown.search("sku")) == 40
    assert shown.texts("#matches p") == ["And 199,960 more."]
    assert shown.search("199998") == ["sku-199998"]
    assert shown.after(lambda: shown.page.keyboard.press("Enter")).names == ["sku-199999", "sku-0"]
    assert shown.page.locator("body *:not(script)").count() < 300


@pytest.mark.parametrize(("limit", "value"), [("LONGEST_LIST", 3), ("MOST_ROWS", 8)])
def test_long_lists_are_cut_and_say_so(report, monkeypatch, limit, value):
    monkeypatch.setattr(blocks, limit, value)
    shown = report({"A": list("BCDEF"), "B": list("ACDE"), "C": ["A"]}).open("A")
    assert shown.names == list("BCD")
    assert "first 3 of 5" in shown.page.text_content("#list-note")
    assert "leaves out 3 rows of 2 lists" in shown.summary.warnings[0]
    assert shown.texts("#left-out li")[:-1] == shown.summary.warnings


def test_what_a_catalogue_leaves_out(report, monkeypatch):
    monkeypatch.setattr(catalogue, "PICTURE_BYTES", len(PICTURE))
    rows = [
        ("A", "x" * 201, PICTURE, "secret"),
        ("B", "First", PICTURE, "secret"),
        ("B", "Second", "", "secret"),
        ("C", "", "file:///c.png", "secret"),
        ("", "Nameless", "", "secret"),
    ]
    columns = dict(zip(["id", "title", "image_url", "cost"], zip(*rows, strict=True), strict=True))
    shown = report({"Z": ["A", "B", "C"], "B": ["A"]}, columns).open("Z")
    assert shown.names == ["x" * 200 + "…", "First", "C"]
    assert shown.page.locator("#list img").count() == 1
    assert "secret" not in shown.page.text_content("main")
    said = " ".join(shown.texts("#left-out li"))
    for words in (
        *("1 row without an item", "repeats an item in 1 row", "lacks 1 item, such as 'Z'"),
        *("200 characters: 1 name", "1 picture whose address", "1 picture past the first"),
    ):
        assert words in said


def test_chosen_columns_and_a_picture_that_cannot_be_had(report):
    write("catalog.csv", "id;brand;model;file;stock\nA;Acme;One;a.png;3\nB;Éclair;Two;b.png;0\n")
    # Chromium never connects to this port, so it is as if offline.
    options = {"name": "{brand} {model}", "picture": "http://127.0.0.1:1/{file}", "show": [5]}
    shown = report({"A": ["B"]}, "catalog.csv", **options)
    shown.page.wait_for_selector("#list img", state="detached")
    assert (shown.names, shown.texts("#list li .note")) == (["Éclair Two"], ["B · 0"])
    assert shown.texts("#list .picture:not(.loaded)") == ["É"]
    assert "http://127.0.0.1:1/b.png" in shown.page.requested
    assert "2 pictures with a web address" in shown.texts("#left-out li")[-1]
    assert not any("picture" in warning for warning in shown.summary.warnings)


@pytest.mark.parametrize("width", [320, 360, 768, 1280])
def test_nothing_is_wider_than_the_screen(report, width):
    lists = footfall.also_viewed(CLICKS, quiet=True)
    ids = sorted(set(lists["item"].to_pylist()))
    old = footfall.also_viewed(CLICKS, days=3, quiet=True)
    long = ["W" * 150] * len(ids)
    shown = report(
        lists, {"id": ids, "name": long, "price": long, "image": [PICTURE] * len(ids)}, compare=old
    )
    shown.page.set_viewport_size({"width": width, "height": 700})
    shown.search("w")
    shown.check_fits()


@on_each_screen
def test_each_source_has_its_heading(report):
    sources = ["pinned", "views", "pinned", "views", "similar", "popular", MARKUP[1], "my model"]
    rows = [("A", rank, f"B{rank}", None, source) for rank, source in enumerate(sources, 1)]
    shown = report(rows + [row for row in BACKFILLED if row[0] != "A"]).open("A")
    assert shown.texts("#list h3") == [
        *("Chosen by the shop", "People who viewed this also viewed", "Similar items"),
        *("Popular items", "Related items"),
    ]
    assert (shown.texts("#list .source"), shown.names) == (sources, [row[2] for row in rows])
    shown.check_fits()
    assert shown.lines(".share")[-1] == ("Places filled from views", "3 of 11", "27.3%")
    assert "score grows with the visits" in shown.open("B").texts("#list h3 + p")[0]
    for never_viewed in ("D", "unknown"):
        assert shown.open(never_viewed).texts("#list h3") == ["Popular items"]


@on_each_screen
def test_best_sellers(report):
    # A category is spelled like an item.
    lists = {"": ["7", "8", "9"], "7": ["8", "7"], "tea": ["9"]}
    rows = [
        (group, rank, item, 10 - rank, "popular")
        for group, ids in lists.items()
        for rank, item in enumerate(ids, 1)
    ]
    shown = report(rows, {"id": ["7", "8", "9"], "name": ["Pot", "Cup", "Sencha"]})
    assert (shown.page.title(), shown.names) == (
        "All items · Best sellers",
        ["Pot", "Cup", "Sencha"],
    )
    assert shown.texts("#item nav a") == ["All items", "7", "tea"]
    assert shown.after(shown.page.locator("#item nav a").nth(1).click).names == ["Cup", "Pot"]
    assert (shown.title, shown.texts("#list h3")) == ("7", ["Best sellers"])
    assert shown.after(shown.page.locator("#list a").nth(1).click).title == "Pot"
    assert shown.lines("#list .row:first-child") == [("All items", "1"), ("7", "2")]
    assert shown.search("tea") == ["tea"]
    assert not any("catalogue" in warning for warning in shown.summary.warnings)
    shown.check_fits()


@on_each_screen
def test_every_match_is_whole_and_can_be_opened(report):
    names = [
        f"Set of three retro spotted cake tins with a lid, colour {at:03}" for at in range(130)
    ]
    ids = [f"tin-{at:03}" for at in range(130)]
    shown = report({item: ["tin-000"] for item in ids[1:]}, {"id": ids, "name": names})
    page = shown.page
    assert shown.search("colour 00 tin-00") == names[:10]
    shown.check_fits()
    shown.search("cake")
    for _ in range(45):
        page.keyboard.press("ArrowDown")
    assert shown.after(lambda: page.keyboard.press("Enter")).title == names[45]
    shown.check_fits()
    shown.search("retro")
    page.locator("#search").blur()  # As when a phone's keyboard is put away.
    while (count := page.locator("#matches a").count()) < len(names):
        page.locator("#matches").evaluate("box => box.scrollTo(0, box.scrollHeight)")
        page.locator("#matches a").nth(count).wait_for()
    assert shown.after(page.locator("#matches a").last.click).title == names[-1]


@on_each_screen
def test_search_takes_any_spelling(report):
    typed = {
        "50'S": ["50’s", "50s", "50´s"],
        "Fußball": ["FUSSBALL", "fuẞball"],
        "Strasse": ["straße"],
        "Smørrebrød": ["smorrebrod"],
        "Łóżko": ["lozko"],
        "Œuf d’Æsop": ["oeuf d'aesop"],
        "Işık": ["ISIK", "İşik"],
        "ΟΔΟΣΤΡΩΜΑ": ["οδός"],
        "T–shirt 12″ 2×3": ['t-shirt 12" 2x3'],
        "Kaffee\xadtasse": ["ＫＡＦＦＥＥＴＡＳＳＥ"],
    }
    shown = report({"A": list(typed)})
    for name, queries in typed.items():
        assert [shown.search(query) for query in queries] == [[name]] * len(queries)


@on_each_screen
def test_back_a_double_click_and_the_title(report):
    ids = [f"item {number}" for number in range(90)]
    shown = report({item: [other for other in ids if other != item] for item in ids}).open(ids[0])
    page, card = shown.page, shown.page.locator("#list a").nth(70)
    card.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    assert shown.after(card.click).page.title() == "item 71 · Also viewed"
    assert 0 <= page.locator("#item h2").bounding_box()["y"] < 400 < place
    assert shown.after(page.go_back).title == ids[0]
    assert (page.evaluate("scrollY"), shown.texts(":focus .name")) == (place, ["item 71"])

    # As a hand does it: the next list is there before the second click.
    card = page.locator("#list a").first
    card.evaluate("() => scrollTo(0, 0)")
    card.hover()
    shown.after(lambda: (page.mouse.down(), page.mouse.up()))
    card.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert page.evaluate("location.hash") == "#item=item%201"


def test_the_rows_of_a_shopify_export_make_one_card(report):
    rows = ["true,tent,,,,", f'true,tent,Tent,T1,9,"{PICTURE}"', f',tent,,T2,9,"{PICTURE} "']
    header = "Published,Handle,Title,SKU,Price,Image Src"
    write("shop.csv", "\n".join([header, *rows, "true,mug,Mug,M1,3,"]))
    for key in ("handle", 2):
        shown = report({"mug": ["tent"]}, "shop.csv", catalog_key=key)
        assert (shown.names, shown.texts("#list li .note")) == (["Tent"], ["tent · 9"])
        assert shown.page.locator("#list img").get_attribute("src") == PICTURE
        assert not any("catalogue" in warning for warning in shown.summary.warnings)
    assert report({"M1": ["T1"]}, "shop.csv", catalog_key="SKU").names == ["Tent"]


@pytest.mark.parametrize("is_stored", [False, True])
def test_baskets_were_bought_and_not_viewed(report, is_stored):
    source, options = write("orders.csv", "order,item\n1,A\n1,B\n"), {"basket": "order"}
    if is_stored:
        log = write("orders.csv", "order,item,time\n1,A,2026-06-01\n1,B,2026-06-01\n")
        footfall.store_add("store", log, **options)
        source, options = "store", {}
    shown = report(footfall.also_viewed(source, **options)).open("A")
    assert shown.texts("h1, #list h3") == ["Bought together", "People who bought this also bought"]
