"""Real servers, each in a process of its own and on loopback."""

import os
import re
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.support.processes import running, wait_for

_HASTY = Path(__file__).with_name("hasty.py")


class Server:
    def __init__(self, process, log, session):
        self.process, self.log, self.session = process, log, session
        wait_for(lambda: process.poll() is not None or "Serving at" in log.read_text(), "serve")
        assert process.poll() is None, log.read_text()
        self.port = int(re.search(r"Serving at \S+:(\d+)", log.read_text())[1])
        self.url = f"http://127.0.0.1:{self.port}"

    def get(self, path, **options):
        return self.session.get(self.url + path, timeout=60, **options)

    def ids(self, path, may_be_down=False):
        answer = self.get(path)
        if may_be_down and answer.status_code == 503:
            return None
        assert answer.status_code == 200, answer.text
        return [item.get("id") or item["document"] for item in answer.json()["items"]]

    def status(self):
        return self.get("/health").json()["status"]


@contextmanager
def serving(arguments, log, hasty=True, **environment):
    pytest.importorskip("starlette")
    start = ["-P", _HASTY] if hasty else ["-m", "footfall"]
    command = [sys.executable, *start, "serve", *arguments, "--port", 0]
    with (
        running(command, log, env=os.environ | environment) as process,
        pytest.importorskip("requests").Session() as session,
    ):
        session.trust_env = False
        yield Server(process, log, session)
    assert "Traceback" not in log.read_text(), log.read_text()


@pytest.fixture(scope="session")
def serving_in():
    return serving


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda *arguments, **options: servers.enter_context(
            serving(arguments, Path("serve.log"), **options)
        )
