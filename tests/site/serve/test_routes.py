import os
import re
import shlex
import socket
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import footfall
from footfall.cli.parser import parse
from tests.support.files import PROJECT, write
from tests.support.processes import finished, free_ports, program, running
from tests.support.results import table_of

pytestmark = pytest.mark.slow

MARKUP = '<img src=x onerror="alert(1)"> & tent'
LISTS = {
    "Camping stove": ["gas", MARKUP, "帐篷", "gone"],
    "gas": ["帐篷", "lamp", "Camping stove"],
    MARKUP: ["lamp"],
    "": ["mat"],
}
CATALOGUE = {
    "sku": ["Camping stove", "gas", MARKUP, "帐篷", "lamp", "mat", "sold"],
    "name": ["Stove", "Gas", MARKUP, "Big tent", "Tent lamp", "Mat", "Tent tent"],
    "price": ["40", "6", "99", "250", "12", "20", "1"],
    "cost": ["secret"] * 7,
    "stock": ["yes", "no", "yes", "yes", "yes", "yes", "no"],
}
MANUAL = (PROJECT / "docs" / "serving.md").read_text("utf-8")
TOKEN = {"Authorization": "Bearer secret"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    pq.write_table(table_of(LISTS), folder / "viewed.parquet")
    pq.write_table(table_of({"gas": ["mat"]}), folder / "other.parquet")
    pq.write_table(pa.table(CATALOGUE), folder / "catalog.parquet")
    products = pa.concat_tables(
        [pa.table(CATALOGUE), pa.table({name: ["help tent"] for name in CATALOGUE})]
    )
    footfall.index(products, id="sku", text="name", keep="price", output=folder / "index")
    return folder


@pytest.fixture(scope="module")
def shop(folder, serving_in):
    arguments = [folder / "viewed.parquet", f"bought={folder}/other.parquet", folder / "index"]
    arguments += ["--catalog", folder / "catalog.parquet", "--only", "stock=yes"]
    arguments += ["--show", "name", "--show", "price", "--allow-origin", "null"]
    with serving_in(arguments, folder / "shop.log", hasty=False) as server:
        yield server


@pytest.fixture(scope="module")
def guarded(folder, serving_in):
    arguments = [folder / "viewed.parquet", folder / "index", "--workers", 2]
    arguments += ["--allow-origin", "https://Shop.example/"]
    with serving_in(arguments, folder / "guarded.log", False, FOOTFALL_TOKEN="secret") as server:
        yield server


def test_a_cart_has_only_what_is_in_stock_and_the_shown_columns(shop):
    assert shop.get("/related?item=Camping+stove&item=gas&n=2").json() == {
        "items": [
            {"id": "帐篷", "score": 4 / 3, "name": "Big tent", "price": "250"},
            {"id": MARKUP, "score": 0.5, "name": MARKUP, "price": "99"},
        ],
        "as_of": None,
    }
    assert shop.ids("/related?item=Camping%20stove") == [MARKUP, "帐篷", "mat"]
    assert shop.ids("/related?item=Camping+stove&item=gas&recent=1&without=帐篷&n=1") == ["lamp"]
    assert (
        shop.ids("/related?utm_source=mail") == shop.ids("/related?item=gas&list=bought") == ["mat"]
    )


def test_search_gives_the_commands_rows_without_what_is_sold_out(shop, guarded, folder):
    rows = footfall.search(folder / "index", "tent").to_pylist()
    assert guarded.get("/search?q=tent", headers=TOKEN).json() == {"items": rows}
    assert rows[0]["document"] == "sold"
    in_stock = [row["document"] for row in rows[1:]]
    assert (shop.ids("/search?q=tent"), shop.ids("/search?q=tent&n=1")) == (in_stock, in_stock[:1])
    assert shop.ids("/search?q=te&prefix=1&where=price>100") == ["帐篷"]
    assert shop.ids("/search?q=stvoe&typos=1&where=price~^(40|6)$") == ["Camping stove"]


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/related?" + "item=a&" * 101, 400, "at most 100 times"),
        ("/related?n=101", 400, "from 1 to 100"),
        ("/related?n=²", 400, "from 1 to 100"),
        ("/related?n=1&n=2", 400, "only once"),
        ("/related?items=a", 400, "Did you mean item?"),
        ("/related?item=%FF", 400, "UTF-8"),
        ("/related?recent=maybe", 400, "one of 1, 0"),
        ("/related?list=other.parquet", 400, "one of viewed, bought"),
        ("/search", 400, "Give the query"),
        ("/search?q=" + "a" * 1001, 400, "1,000 characters"),
        ("/search?q=a&where=cost=secret", 400, "a column that the index keeps"),
        ("/catalog.parquet", 404, "/related, /search"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_wrong_request_gets_a_sentence(shop, path, status, words):
    answer = shop.get(path)
    assert answer.status_code == status
    assert words in answer.json()["error"]


def test_every_route_but_health_needs_the_token(guarded):
    for route in ("/related", "/search?q=a", "/metrics", "/openapi.json"):
        tries = [{}, {"Authorization": "Bearer secré"}, {"Authorization": "Basic secret"}, TOKEN]
        statuses = [guarded.get(route, headers=headers).status_code for headers in tries]
        assert statuses == [401, 401, 401, 200]
    assert guarded.status() == "ok"


def test_only_the_allowed_site_may_call_it(guarded):
    def allowed(origin):
        asking = {"Origin": origin, "Access-Control-Request-Method": "GET"}
        asking["Access-Control-Request-Headers"] = "authorization"
        answer = guarded.session.options(f"{guarded.url}/related", headers=asking)
        return answer.ok and answer.headers["Access-Control-Allow-Origin"] == origin

    assert (allowed("https://shop.example"), allowed("https://other.example")) == (True, False)


def test_metrics_count_the_requests_of_all_workers(guarded):
    parser = pytest.importorskip("prometheus_client.parser")

    def figures():
        text = guarded.get("/metrics", headers=TOKEN).text
        return {
            (sample.name, *sample.labels.values()): sample.value
            for family in parser.text_string_to_metric_families(text)
            for sample in family.samples
        }

    before = figures()
    for _ in range(60):
        guarded.get("/related?item=gas", headers=TOKEN | {"Connection": "close"})
    after = figures()
    for key in [
        ("footfall_requests_total", "/related", "200"),
        ("footfall_request_seconds_count", "/related"),
    ]:
        assert after[key] - before[key] == 60
    assert after["footfall_source_problem", "viewed"] == 0


@pytest.mark.parametrize("name", ["shop", "guarded"])
def test_schemathesis_finds_no_fault(name, request):
    pytest.importorskip("schemathesis")
    done = finished(
        *(sys.executable, "-m", "schemathesis.cli", "run"),
        f"{request.getfixturevalue(name).url}/openapi.json",
        *("--checks", "all", "--seed", 1, "--max-examples", 40, "--no-color"),
        *("--header", "Authorization: Bearer secret"),
        env=os.environ | {"NO_PROXY": "127.0.0.1"},
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"Tested: [45]", done.stdout)


def test_the_documented_nginx_block(guarded, tmp_path):
    (port,) = free_ports(1)
    block = re.search("```nginx\n(.*?)```", MANUAL, re.DOTALL)[1]
    block = block.replace(":8000", f":{guarded.port}").replace(
        "listen 80", f"listen 127.0.0.1:{port}"
    )
    folders = (
        f"{kind}_temp_path tmp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    write(
        "nginx.conf",
        "daemon off; master_process off; pid pid; events {} "
        f"http {{ access_log off; {''.join(folders)} {block} }}",
    )
    nginx = [program("nginx", "/usr/sbin"), "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]
    with running(nginx, Path("nginx.log"), port):

        def get(path):
            return guarded.session.get(f"http://127.0.0.1:{port}/footfall{path}")

        for path in ("/related?item=Camping+stove&without=帐篷", "/search?q=tent"):
            assert get(path).json()["items"] == guarded.get(path, headers=TOKEN).json()["items"]
        assert [get(path).status_code for path in ("/metrics", "/health")] == [404, 404]


def test_the_documented_unit_has_a_valid_command():
    words = shlex.split(re.search("ExecStart=(.*)", MANUAL)[1])[1:]
    assert parse(words)[1] == ["lists/", "shop-index"]


def test_the_example_page_shows_markup_as_text(shop, visit):
    expect = pytest.importorskip("playwright.sync_api").expect
    html = (PROJECT / "examples" / "shop.html").read_text("utf-8")
    page = visit(write("shop.html", html.replace("http://127.0.0.1:8000", shop.url)))
    expect.set_options(timeout=60_000)
    expect(page.locator("#viewed li")).to_have_text([f"{MARKUP} 99", "Big tent 250", "Mat 20"])
    page.get_by_text("Add to cart").click()
    page.get_by_label("Search").fill("onerr")
    page.locator("#found").get_by_text(MARKUP).click()
    expect(page.locator("h1")).to_have_text(MARKUP)
    page.get_by_text("Add to cart").click()
    expect(page.locator("#cart li")).to_have_text(["Camping stove", MARKUP])
    expect(page.locator("#needed a")).to_have_text(["Tent lamp", "Big tent", "Mat"])
    assert page.locator("img").count() == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["missing/"], "missing"),
        (["a=viewed.parquet", "a=index"], "Two sources are called a"),
        (["viewed.parquet", "--show", "name"], "Give --catalog"),
        (["viewed.parquet", "--catalog", "catalog.parquet", "--show", "nmae"], "Did you mean"),
        (
            [
                "viewed.parquet",
                "--catalog",
                "catalog.parquet",
                "--catalog-key",
                "price",
                "--show",
                "name",
            ],
            "none of the items",
        ),
        (["viewed.parquet", "--allow-origin", "https://shop.example/cart"], "without a path"),
        (["viewed.parquet"], "Choose another --port"),
    ],
)
def test_what_is_refused_at_the_start(folder, arguments, words, command, monkeypatch):
    monkeypatch.chdir(folder)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, err = command("serve", *arguments, "--port", taken.getsockname()[1])
    assert status in (1, 2)
    assert words in err


@pytest.mark.parametrize(
    ("address", "token", "warns"),
    [("127.0.0.1", None, False), ("0.0.0.0", None, True), ("0.0.0.0", "secret", False)],
)
def test_it_warns_when_others_can_reach_it_without_a_token(
    folder, address, token, warns, monkeypatch
):
    """Nothing listens here."""
    from unittest.mock import MagicMock

    from footfall.site.serve import job

    listener, warning = MagicMock(), MagicMock()
    listener.__enter__().getsockname.return_value = address, 8000
    monkeypatch.setattr(job, "_listening", lambda _options: listener)
    monkeypatch.setattr(job.uvicorn, "Server", MagicMock())
    monkeypatch.setattr(job.LOGGER, "warning", warning)
    if token:
        monkeypatch.setenv("FOOTFALL_TOKEN", token)
    footfall.serve(folder / "viewed.parquet", host=address, quiet=True)
    assert ("FOOTFALL_TOKEN" in str(warning.call_args)) == warns
