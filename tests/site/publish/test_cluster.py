"""Redis Cluster, by the plain URL of any one node."""

import json

import pytest
import redis

import footfall
from footfall import DataError, RunError, Summary
from tests.site.publish.test_publish import MONDAY, TUESDAY, numbered
from tests.site.serve.conftest import serving
from tests.support.processes import wait_for
from tests.support.results import table_of

LIVE = "footfall:also_viewed"


def publish(lists, url, **options):
    return footfall.publish(table_of(lists), url, quiet=True, **options)


def seen_by_a_page(url, key=LIVE):
    with redis.RedisCluster.from_url(url, decode_responses=True) as client:
        return {item: json.loads(ids) for item, ids in client.hgetall(key).items()}


def test_every_command_through_every_node(cluster):
    urls = first, second, third = list(cluster)
    publish(MONDAY, first)
    publish(TUESDAY, second)
    assert seen_by_a_page(first) == TUESDAY
    with pytest.raises(DataError, match="--max-shrink"):
        publish(numbered([1]), third)
    with pytest.raises(DataError, match="--max-change"):
        publish(TUESDAY | {"A": ["Z"]}, third, max_change="1%")
    assert publish(TUESDAY, third).rows_written == 0
    footfall.publish(url=third, rollback=True)
    assert seen_by_a_page(first) == MONDAY
    for url in urls:
        assert footfall.status(url)["lists"].to_pylist() == [2, 3]
        assert footfall.related(url, "A")["related"].to_pylist() == ["C", "B"]
        measures = Summary.of(footfall.compare(url, table_of(MONDAY))).details["measures"]
        assert measures["top_10_changed"]["new"] == 0


def test_names_on_all_nodes_with_the_documented_rights(cluster):
    for node in cluster.values():
        rights = "on >night ~footfall:* +@hash +@keyspace +@transaction +@connection"
        node.execute_command("ACL", "SETUSER", "nightly", *rights.split())
    url = next(iter(cluster))
    for name in "abcdef":
        publish({"A": [name]}, f"redis://nightly:night@{url.partition('@')[2]}/0", name=name)
        assert seen_by_a_page(url, f"footfall:{name}") == {"A": [name]}
    assert all(node.dbsize() for node in cluster.values())
    with pytest.raises(RunError, match="only database 0"):
        publish(MONDAY, f"{url}/3")


def test_serve_follows_the_lists_to_another_node(cluster, tmp_path):
    url = next(iter(cluster))
    publish(MONDAY, url)
    target, _, source = sorted(cluster.values(), key=redis.Redis.dbsize)
    slot, address = source.cluster("KEYSLOT", LIVE), target.get_connection_kwargs()
    with serving([url], tmp_path / "log") as server:
        assert server.ids("/related?item=A") == ["C", "B"]
        target.cluster("SETSLOT", slot, "IMPORTING", source.cluster("MYID"))
        source.cluster("SETSLOT", slot, "MIGRATING", target.cluster("MYID"))
        source.migrate(
            "127.0.0.1", address["port"], source.keys(), 0, 9000, auth=address["password"]
        )
        with pytest.raises(RunError, match="moving the lists to another node"):
            publish(TUESDAY, url)
        for node in (target, *cluster.values()):
            node.cluster("SETSLOT", slot, "NODE", target.cluster("MYID"))
        publish(TUESDAY, url)
        moved = [{"id": "B", "score": 1.0}]
        wait_for(lambda: server.get("/related?item=A").json().get("items") == moved, "serve")
        wait_for(lambda: server.status() == "ok", "its health")
    footfall.publish(url=url, rollback=True)
    assert seen_by_a_page(url) == MONDAY
