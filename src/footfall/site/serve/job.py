"""Starting and stopping the server."""

import gc
import ipaddress
import logging
import os
import socket
from contextlib import suppress
from functools import partial
from typing import Any

import uvicorn
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from footfall.errors import FootfallError, RunError, UsageError
from footfall.filesystems import cause
from footfall.options.common import RunOptions
from footfall.options.declare import Call
from footfall.options.serve import TOKEN_VARIABLE, ServeOptions
from footfall.site.serve.metrics import Metrics
from footfall.site.serve.routes import Endpoints
from footfall.site.serve.sources import OpenIndex, Sources
from footfall.site.serve.watching import LOGGER

_GRACE_SECONDS = 20


def run(call: Call, open_index: OpenIndex) -> None:
    options, token = call.settings[ServeOptions], os.environ.get(TOKEN_VARIABLE)
    if not call.arguments:
        raise UsageError("Give a result, the URL of published lists, or an index.")
    if token is not None and not token.strip():
        raise UsageError(f"{TOKEN_VARIABLE} is empty.", "Give it a secret, or unset it.")
    make = partial(
        _application, call, open_index, os.fsencode(token or "").strip(), Metrics(options.workers)
    )
    # Also with workers, so that a bad source is an error before anything listens.
    application = make()
    if options.workers > 1:
        application = partial(_in_worker, make)
        gc.collect()
    config = uvicorn.Config(
        application,
        factory=options.workers > 1,
        workers=options.workers,
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        # Longer than a proxy keeps a connection, so that it never uses one that is closing.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    # Uvicorn lets running requests finish, and then raises the signal again.
    with _listening(options) as listener, suppress(KeyboardInterrupt):
        host, port = listener.getsockname()[:2]
        for warning in call.settings.warnings:
            LOGGER.warning("%s", warning)
        if not token and not ipaddress.ip_address(host).is_loopback:
            LOGGER.warning(
                "Anybody who can reach %s can read the answers. Set %s to require a token.",
                host,
                TOKEN_VARIABLE,
            )
        LOGGER.info("Serving at http://%s:%s", f"[{host}]" if ":" in host else host, port)
        if options.workers == 1:
            uvicorn.Server(config).run([listener])
        else:
            (supervisor := Multiprocess(config, sockets=[listener])).run()
            if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
                raise RunError("A worker could not start.", "Mend its source, and start again.")


def _application(
    call: Call, open_index: OpenIndex, token: bytes, metrics: Metrics, is_worker: bool = False
) -> Any:
    if not LOGGER.handlers:
        LOGGER.addHandler(handler := logging.StreamHandler())
        handler.setFormatter(_Plain())
        LOGGER.propagate = False
    LOGGER.setLevel(logging.WARNING if call.settings[RunOptions].quiet else logging.INFO)
    sources = Sources(call.arguments, call.settings, open_index)
    if not is_worker:
        sources.doubt_ids()
    metrics.join()
    if call.prints:  # The process is Footfall's own. A full search for cycles would stall requests.
        gc.set_threshold(50_000)
    return Endpoints(sources, call.settings[ServeOptions], token, metrics).application()


def _in_worker(make: Any) -> Any:
    try:
        return make(is_worker=True)
    except FootfallError as error:
        LOGGER.error("%s", error)
        raise SystemExit(STARTUP_FAILURE) from None


def _listening(options: ServeOptions) -> socket.socket:
    family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
    try:
        return socket.create_server((options.host, options.port), family=family, backlog=2048)
    except OSError as error:
        raise RunError(
            f"Cannot listen on {options.host}, port {options.port}: {cause(error)}.",
            "Choose another --port, or a --host of this machine.",
        ) from None


class _Plain(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return "Warning: " * (record.levelno == logging.WARNING) + record.getMessage()
