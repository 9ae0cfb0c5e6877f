"""Reading lists from Redis, in commands so short that pages do not wait for them."""

import base64
import json
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import pyarrow as pa

from footfall.arrays.buffers import to_mask
from footfall.databases import PASSWORD_VARIABLE, unknown_setting
from footfall.errors import RunError, UsageError, without_secrets
from footfall.extras import require
from footfall.site.published.reader import Listed, Published, Role, check_mark
from footfall.site.published.record import Record
from footfall.site.results import SCHEMA

_LISTS_PER_SCAN = 1000
_PIECE_BYTES = 2**18
_MOST_REDIRECTIONS = 5
_FIELDS = (
    *("mark", "run", "previous_lists", "described_by"),
    *("live", "previous", "live_items", "previous_items"),
)
# How a node of a cluster names the one to ask. Newer clients strip the first word.
_REDIRECTION = re.compile(r"(?:^|MOVED |ASK )[0-9]+ (\S*):([0-9]+)$")


def is_redis_url(source: Any) -> bool:
    return isinstance(source, str) and source.startswith(("redis://", "rediss://"))


@contextmanager
def open_hashes(url: str, name: str) -> Iterator["Hashes"]:
    """In a cluster all keys of a name share a slot, so a plain client of its node will do."""
    require("redis", "Redis")
    import redis

    try:
        with ExitStack() as clients:
            hashes = Hashes(clients.enter_context(_client(url)), name)
            try:
                hashes.client.exists(hashes.live, hashes.previous, hashes.about)
            except redis.ResponseError as error:
                if "same slot" not in str(error):
                    raise
                client = _owner(hashes.live, hashes.client, url, clients)
                hashes = Hashes(client, name, is_cluster=True)
            yield hashes
    except redis.RedisError as error:
        # An error in a pipeline would quote the whole command.
        cause = str(error).rpartition("caused error: ")[2].rstrip(".")
        remedy = (
            "Check that it is up and has room, and the address, the user's rights and the "
            f"password ({PASSWORD_VARIABLE})."
        )
        if "SELECT is not allowed" in cause:
            remedy = "A cluster has only database 0, so leave the number out of the URL."
        elif _REDIRECTION.search(cause) or "rehashing of slot" in cause:
            cause = "the cluster is moving the lists to another node"
            remedy = "Run again once it has done so."
        raise RunError(f"Redis at {without_secrets(url)} failed: {cause}.", remedy) from error


def _owner(key: str, client: Any, url: str, clients: ExitStack) -> Any:
    """A client of the cluster's node that has this key."""
    import redis

    parts = urlsplit(url)
    login, at, _ = parts.netloc.rpartition("@")
    for _ in range(_MOST_REDIRECTIONS):
        try:
            client.exists(key)
            break
        except redis.ResponseError as error:
            if not (node := _REDIRECTION.search(str(error))):
                raise
        host = node[1] or parts.hostname or ""
        address = f"[{host}]:{node[2]}" if ":" in host else f"{host}:{node[2]}"
        client.close()
        client = clients.enter_context(
            _client(parts._replace(netloc=login + at + address).geturl())
        )
    return client


def _client(url: str) -> Any:
    import redis
    from redis.backoff import NoBackoff
    from redis.retry import Retry

    try:
        parts = urlsplit(url)
        # The client would take any other path for database 0.
        if not parts.hostname or parts.fragment or not re.fullmatch("(/[0-9]*)?", parts.path):
            raise ValueError
        client = redis.Redis.from_url(
            url,
            password=os.environ.get(PASSWORD_VARIABLE),
            decode_responses=True,
            encoding_errors="replace",
            socket_connect_timeout=20,
            socket_timeout=120,
            retry=Retry(NoBackoff(), 0),
        )
        client.connection_pool.make_connection()  # It does not connect yet.
    except TypeError as error:
        raise unknown_setting(error) from error
    except ValueError:
        raise UsageError(
            "Redis is named like redis://user@host:6379/0.",
            f"Put the password in {PASSWORD_VARIABLE}, or write its special characters as %40 and "
            "so on.",
        ) from None
    return client


def packed(listed: Listed) -> list[bytes]:
    """A hash has no sources, and scanning it for its items takes nearly as long as filling it."""
    batch, sink = pa.record_batch(list(listed), Listed._fields), pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_stream(sink, batch.schema, options=options) as writer:
        writer.write(batch)
    text = base64.b64encode(sink.getvalue())
    return [text[first : first + _PIECE_BYTES] for first in range(0, len(text), _PIECE_BYTES)]


class Hashes(Published):
    has_only_ids = True

    def __init__(self, client: Any, name: str, is_cluster: bool = False) -> None:
        self.client, self.name, self.live = client, name, f"footfall:{name}"
        # What stands in braces chooses a key's slot, and a swap must stay within one.
        self._tag = f":{{{self.live}}}" * is_cluster
        self.previous, self.about = self.key("previous"), self.key("about")

    def key(self, *words: str) -> str:
        return ":".join((self.live, *words)) + self._tag

    def inspect(self) -> dict[str, str]:
        """What Footfall recorded, once it is sure that the keys are its own."""
        with self.client.pipeline() as together:
            together.type(self.live).type(self.previous).type(self.about).hmget(self.about, _FIELDS)
            *kinds, found = together.execute(raise_on_error=False)
        fields = zip(_FIELDS, found, strict=True) if kinds[2] == "hash" else ()
        about = {name: text for name, text in fields if text is not None}
        for key, kind in zip((self.live, self.previous, self.about), kinds, strict=True):
            if kind != "none":
                check_mark(f"The key {key}", about.get("mark") if kind == "hash" else None)
        if about.get("described_by") != about.get("run"):  # The first release has swapped since.
            return about | {"live": "", "previous": ""}
        return about

    def version(self) -> Any:
        return self.inspect().get("run")

    def records(self) -> dict[Role, Record]:
        about = self.inspect()
        signs: dict[Role, str] = {"live": "mark", "previous": "previous_lists"}
        return {role: Record.parse(about.get(role)) for role in signs if signs[role] in about}

    def listed(self, role: Role = "live") -> Listed:
        key = self.live if role == "live" else self.previous
        if text := self._packed_items(role):
            items, from_views = pa.ipc.open_stream(base64.b64decode(text)).read_next_batch().columns
            if len(items) == self.client.hlen(key):
                return Listed(items, to_mask(from_views))
        cursor, found = None, []
        while cursor != 0:
            cursor, some = self.client.hscan(key, cursor or 0, count=_LISTS_PER_SCAN)
            found += some
        return Listed(pa.array(found, pa.large_string()).unique().sort(), None)

    def items_key(self, field: str | None) -> str | None:
        """`ROLE_items` names the run whose key has the packed items, or else holds them itself."""
        return self.key("items", field) if field and field.isalnum() else None

    def _packed_items(self, role: Role) -> str | None:
        about = self.inspect()
        field = about.get(role) and about.get(f"{role}_items")
        if not (key := self.items_key(field)):
            return field
        pieces = [self.client.hget(key, number) for number in range(self.client.hlen(key))]
        return "".join(pieces) if all(pieces) else None

    def some_items(self, count: int) -> list[str]:
        return [item for item, _ in islice(self.client.hscan_iter(self.live, count=count), count)]

    def ids_of(self, items: list[str]) -> dict[str, list[str]]:
        found = zip(items, self.client.hmget(self.live, items), strict=True)
        return {item: json.loads(text) for item, text in found if text}

    def rows_of(self, items: list[str]) -> pa.Table:
        arrays = ",".join(text or "[]" for text in self.client.hmget(self.live, items))
        lists = pa.array(json.loads(f"[{arrays}]"), pa.list_(pa.large_string()))
        owners, related = lists.value_parent_indices().to_numpy(), lists.flatten()
        ranks = np.arange(1, len(related) + 1) - lists.offsets.to_numpy()[owners]
        nothing = pa.nulls(len(related))
        columns = [pa.array(items).take(owners), ranks, related, nothing, nothing]
        return pa.table(columns, SCHEMA.names).cast(SCHEMA)
