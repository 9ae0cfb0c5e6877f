"""The routes, and what all of them share: the token, errors as sentences, and the counts."""

import hmac
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any

import anyio
import orjson
from anyio.to_thread import run_sync
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from footfall.errors import DataError, FootfallError, UsageError, without_secrets
from footfall.instants import seconds_since
from footfall.options.index import SearchOptions
from footfall.options.serve import ServeOptions
from footfall.site.publish.gate import excess_age
from footfall.site.serve.metrics import Metrics
from footfall.site.serve.openapi import description
from footfall.site.serve.parameters import Parameters, for_related, for_search, is_on
from footfall.site.serve.sources import Sources
from footfall.site.serve.watching import LOGGER, WatchedDatabase

Endpoint = Callable[[Request], Awaitable[Response]]

_SEARCHES_AT_ONCE = 2


class Endpoints:
    def __init__(
        self, sources: Sources, options: ServeOptions, token: bytes, metrics: Metrics
    ) -> None:
        self._sources, self._options, self._token, self._metrics = sources, options, token, metrics
        self._searches = anyio.CapacityLimiter(_SEARCHES_AT_ONCE)
        self._endpoints: dict[str, Endpoint] = {}
        if sources.lists:
            self._endpoints["/related"], self._for_related = (
                self.related,
                for_related([*sources.lists]),
            )
        if sources.indexes:
            self._endpoints["/search"] = self.search
        self._endpoints |= {
            "/health": self.health,
            "/metrics": self.metrics,
            "/openapi.json": self.openapi,
        }

    def application(self) -> Starlette:
        origins = self._options.allow_origin
        cors = Middleware(CORSMiddleware, allow_origins=origins, allow_headers=["Authorization"])
        application = Starlette(
            routes=[Route(path, self._guarded(path)) for path in self._endpoints],
            middleware=[cors] if origins else [],
            exception_handlers={HTTPException: self._refused},
            lifespan=self._watching,
        )
        application.router.redirect_slashes = False
        return application

    async def related(self, request: Request) -> Response:
        asked = self._for_related.parse(request.scope["query_string"])
        source, items = self._sources.lists[asked["list"]], asked["item"]
        held = source.current
        if isinstance(source, WatchedDatabase):
            try:
                lists = await source.lists_of(items)
            except FootfallError:
                return _json({"error": source.PROBLEM}, 503, {"Retry-After": "1"})
        else:
            lists = held.lists_of(items)
        stock = self._sources.stock
        found = lists.merged(
            items, asked["n"], is_on(asked["recent"]), asked["without"], stock.only, stock.products
        )
        rows: list[dict[str, Any]] = [{"id": item, "score": score} for item, score in found]
        if stock.columns:
            unknown = [None] * len(stock.columns)
            for row in rows:
                row.update(zip(stock.columns, stock.values.get(row["id"], unknown), strict=True))
        return _json({"items": rows, "as_of": held.record.as_of})

    async def search(self, request: Request) -> Response:
        asked = self._for_search().parse(request.scope["query_string"])
        if asked["q"] is None:
            raise UsageError("Give the query as q.")
        index, hidden = self._sources.indexes[asked["list"]].current, self._sources.stock.hidden
        options = SearchOptions(
            top=asked["n"],
            where=tuple(asked["where"]),
            prefix=is_on(asked["prefix"]),
            typos=is_on(asked["typos"]),
        )
        found = await run_sync(index.search, asked["q"], options, hidden, limiter=self._searches)
        self._sources.warn(index.take_warnings())
        return _json({"items": found})

    async def health(self, _request: Request) -> Response:
        states, is_failing = self._states()
        status = "degraded" if any(state["problem"] for state in states) else "ok"
        body = {"status": "failing" if is_failing else status, "sources": states}
        return _json(body, 503 if is_failing else 200, {"Cache-Control": "no-store"})

    async def metrics(self, _request: Request) -> Response:
        text = "".join(f"{line}\n" for line in self._metrics.lines(self._states()[0]))
        return Response(text, media_type="text/plain; version=0.0.4")

    async def openapi(self, _request: Request) -> Response:
        parameters = {"/related": self._for_related} if self._sources.lists else {}
        parameters |= {"/search": self._for_search()} if self._sources.indexes else {}
        return _json(description(parameters, self._sources.stock.columns, bool(self._token)))

    def _for_search(self) -> Parameters:
        """A new index may keep other columns."""
        indexes = self._sources.indexes
        kept = {column for index in indexes.values() for column in index.current.kept}
        return for_search([*indexes], sorted(kept))

    def _states(self) -> tuple[list[dict[str, Any]], bool]:
        states, is_failing = [], False
        for source in self._sources.all:
            record, limit = source.record, self._options.max_age
            excess = excess_age(record, limit) if limit and source.kind != "catalogue" else None
            is_failing |= bool(excess or (source.failure and isinstance(source, WatchedDatabase)))
            problems = filter(None, [source.failure and source.PROBLEM, excess])
            states.append(
                {
                    "name": source.name,
                    "kind": source.kind,
                    "as_of": record.as_of,
                    "age_seconds": record.freshness
                    and max(0, round(seconds_since(record.freshness[0]))),
                    "problem": " ".join(problems) or None,
                }
            )
        return states, is_failing

    def _guarded(self, path: str) -> Endpoint:
        endpoint, is_open = self._endpoints[path], not self._token or path == "/health"

        async def answer(request: Request) -> Response:
            started = time.perf_counter()
            try:
                response = (
                    await endpoint(request) if is_open or self._admits(request) else _unauthorized()
                )
            except (UsageError, DataError) as error:
                response = _json({"error": str(error)}, 400)
            except Exception as error:
                LOGGER.error("%s failed: %s", path, without_secrets(repr(error)))
                response = _json({"error": "The server failed. Its log says why."}, 500)
            self._metrics.count(path, response.status_code, time.perf_counter() - started)
            return response

        return answer

    def _admits(self, request: Request) -> bool:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        is_right = hmac.compare_digest(token.strip().encode("latin-1"), self._token)
        return is_right and scheme.lower() == "bearer"

    async def _refused(self, _request: Request, error: Any) -> Response:
        sentence = f"This server answers only GET, at {', '.join(self._endpoints)}."
        return _json({"error": sentence}, error.status_code, error.headers)

    @asynccontextmanager
    async def _watching(self, _application: Starlette) -> AsyncIterator[None]:
        async with anyio.create_task_group() as tasks:
            for source in self._sources.all:
                tasks.start_soon(source.watch)
            yield
            tasks.cancel_scope.cancel()


def _unauthorized() -> Response:
    sentence = "Send the server's token, as Authorization: Bearer TOKEN."
    return _json({"error": sentence}, 401, {"WWW-Authenticate": "Bearer"})


def _json(body: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(orjson.dumps(body), status, headers, "application/json")
