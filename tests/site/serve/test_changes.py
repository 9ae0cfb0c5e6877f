"""Sources that change, break and come back while the server runs."""

import os
import shutil
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pytest

import footfall
from tests.support.databases import execute
from tests.support.files import write
from tests.support.processes import free_ports, is_listening, program, running, wait_for
from tests.support.results import table_of

pytestmark = pytest.mark.slow


def build(related, output="lists", day="2026-06-29"):
    log = pa.table({"visitor": ["u", "u"], "item": ["A", related], "time": [day] * 2})
    footfall.also_viewed(log, output=output, as_of="2026-06-30", quiet=True)


def replace(path, text):
    os.replace(write("new", text), path)


def publish(related, url, **options):
    footfall.publish(table_of({"A": [related]}), url, quiet=True, force=True, **options)


def wait_for_ids(server, ids, path="/related?item=A", may_be_down=False):
    wait_for(lambda: server.status() == "ok" and server.ids(path, may_be_down) == ids, ids, 60)


def wait_for_status(server, status):
    wait_for(lambda: server.status() == status, status, 60)


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[10] ^= 1
    path.write_bytes(data)


def test_a_bad_result_is_not_taken_up_and_the_next_good_one_is(serve):
    build("0")
    server = serve("lists")
    assert server.get("/related?item=A").json()["as_of"] == "2026-06-30"
    harms = [
        lambda folder: flip_a_bit(next(folder.glob("*.parquet"))),
        lambda folder: next(folder.glob("*.parquet")).unlink(),
        lambda folder: (folder / "_manifest.json").unlink(),
        shutil.rmtree,
    ]
    for number, harm in enumerate(harms):
        build("bad", f"bad{number}")
        harm(bad := Path(f"bad{number}"))
        server.process.send_signal(signal.SIGSTOP)  # Or the gap alone might be what it sees.
        Path("lists").rename(f"old{number}")
        if bad.exists():
            bad.rename("lists")
        server.process.send_signal(signal.SIGCONT)
        wait_for(lambda: server.status() == "degraded", "the harm to be seen")
        assert server.ids("/related?item=A") == [str(number)]
        assert server.get("/health").status_code == 200
        shutil.rmtree("lists", ignore_errors=True)
        build(str(number + 1))
        wait_for_ids(server, [str(number + 1)])
    assert "so the old one is in use" in server.log.read_text()


def test_text_files_that_are_cut_are_not_taken_up(serve):
    write("lists.csv", "item,rank,related\nA,1,B\nA,2,C\n")
    server = serve("lists.csv", "--catalog", write("c.csv", "id,n\nB,1\nC,1\n"), "--only", "n>0")
    for path, bad, good, ids in [
        ("lists.csv", "item,rank,related\nA,1,Ca", "item,rank,related\nA,1,C\nA,2,B\n", ["C", "B"]),
        ("lists.csv", "item,rank,related\n", "item,rank,related\nA,1,B\nA,2,C\n", ["B", "C"]),
        ("c.csv", "id,n\nB,1\nC,secret\n", "id,n\nB,0\nC,1\n", ["C"]),
        ("c.csv", "id,n\nB,1\nC,0", "id,n\nB,1\nC,1\n", ["B", "C"]),
    ]:
        before = server.ids("/related?item=A")
        replace(path, bad)
        wait_for_status(server, "degraded")
        assert server.ids("/related?item=A") == before
        assert "secret" not in server.get("/health").text
        write(path, good)
        wait_for_ids(server, ids)


def test_an_index_may_be_damaged_in_place_and_replaced(serve):
    def index(name):
        footfall.index(
            pa.table({"id": [name], "t": ["tent"]}), text="t", output="index", quiet=True
        )

    index("0")
    server = serve("index")
    for number, harm in enumerate([flip_a_bit, lambda path: path.write_bytes(b"")]):
        for path in Path("index").glob("texts/*.parquet"):
            harm(path)
        wait_for_status(server, "degraded")
        assert server.ids("/search?q=tent") == [str(number)]
        index(str(number + 1))
        wait_for_ids(server, [str(number + 1)], "/search?q=tent")


def test_replacements_under_load_give_no_failed_or_mixed_answer(serve):
    def change(version):
        rows = (f"{item},{rank},{item}{rank}-{version}\n" for item in "AB" for rank in (1, 2))
        replace("lists.csv", "item,rank,related\n" + "".join(rows))
        ids = (f"{row}-{other}" for row in ("A1", "A2", "B1", "B2") for other in range(11))
        replace("c.csv", "id,name\n" + "".join(f"{item},{version}\n" for item in ids))

    def versions():
        items = server.get("/related?item=A&item=B").json()["items"]
        (of_lists,), (of_catalogue,) = (
            {item["id"][3:] for item in items},
            {item["name"] for item in items},
        )
        assert len(items) == 4
        return int(of_lists), int(of_catalogue)

    def load():
        while not done.is_set():
            versions()

    change(0)
    server, done = serve("lists.csv", "--catalog", "c.csv", "--show", "name"), threading.Event()
    with ThreadPoolExecutor(2) as threads:
        clients = [threads.submit(load) for _ in range(2)]
        try:
            for version in range(1, 11):
                change(version)
                wait_for(lambda: versions() == (version, version), "the new version")  # noqa: B023
        finally:
            done.set()
    assert [client.result() for client in clients] == [None, None]


def test_health_fails_past_max_age_and_lists_are_still_served(serve):
    build("B")
    os.utime(write("fresh.csv", "item,rank,related\nA,1,B\n"))
    server = serve("lists", "fresh.csv", "--max-age", "1h")
    health = server.get("/health")
    old, fresh = health.json()["sources"]
    assert (health.status_code, fresh["problem"], server.ids("/related?item=A")) == (
        503,
        None,
        ["B"],
    )
    assert "--max-age is 1h" in old["problem"]
    assert fresh["age_seconds"] < 3600 < old["age_seconds"]


def test_lists_and_a_catalogue_in_postgresql(serve, postgres_url):
    publish("B", postgres_url)
    publish("C", postgres_url, name="bought")
    execute(postgres_url, "CREATE TABLE stock AS SELECT unnest('{B,C,D}'::text[]) AS id, 1 AS n")
    catalogue = ["--catalog", postgres_url, "--lookup-table", "stock", "--only", "n>0"]
    server = serve(f"main={postgres_url}", f"bought={postgres_url}", *catalogue)
    assert [server.ids(f"/related?item=A&item=%00&list={name}") for name in ("main", "bought")] == [
        ["B"],
        ["C"],
    ]
    publish("D", postgres_url)
    others = "datname = current_database() AND pid <> pg_backend_pid()"
    execute(postgres_url, f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}")
    wait_for_ids(server, ["D"])
    execute(postgres_url, "UPDATE stock SET n = 0 WHERE id = 'D'")
    wait_for_ids(server, [])
    assert "hunter2" not in server.log.read_text()


def test_a_database_that_is_down_or_silent_gives_503_until_it_is_back(serve):
    (port,) = free_ports(1)
    redis = [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
    url = f"redis://127.0.0.1:{port}"
    with running(redis, Path("redis.log"), port):
        publish("B", url)
        server = serve(url, KEEPS_DATABASE_SECONDS="1")
        wait_for_ids(server, ["B"], may_be_down=True)
    assert server.get("/related?item=A").status_code == 503
    wait_for_status(server, "failing")
    with running(redis, Path("redis.log"), port) as process:
        publish("C", url)
        wait_for_ids(server, ["C"], may_be_down=True)
        process.send_signal(signal.SIGSTOP)
        assert server.get("/related?item=A").status_code == 503
        # The server's own check gives up at about the same time, and must not do so later.
        wait_for_status(server, "failing")
        process.send_signal(signal.SIGCONT)
        wait_for_ids(server, ["C"], may_be_down=True)
        process.send_signal(signal.SIGSTOP)
        wait_for_status(server, "failing")
        server.process.terminate()
        assert server.process.wait(60) == 0


def test_a_replaced_sqlite_file_is_taken_up(serve):
    publish("B", "sqlite:///shop.db")
    server = serve("sqlite:///shop.db")
    publish("C", "sqlite:///new.db")
    os.replace("new.db", "shop.db")
    wait_for_ids(server, ["C"])


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_lets_a_running_request_finish(serve, workers):
    import http.client

    publish("B", "sqlite:///shop.db")
    server = serve("sqlite:///shop.db", "--workers", workers)
    client = http.client.HTTPConnection("127.0.0.1", server.port)
    with closing(client), closing(sqlite3.connect("shop.db")) as writer:
        client.request("GET", "/health")
        client.getresponse().read()
        writer.execute("BEGIN EXCLUSIVE")
        client.request("GET", "/related?item=A")
        server.process.terminate()
        threading.Event().wait(0.8)
        assert server.process.poll() is None
        writer.rollback()
        assert b'"id":"B"' in client.getresponse().read()
    assert server.process.wait(60) == 0
    assert not is_listening(server.port)
