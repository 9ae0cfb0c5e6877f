"""Whatever happens to a command, its previous result survives and the message is clear."""

import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.files import PROJECT, snapshot
from tests.support.jobs import JOBS, arguments, write_inputs
from tests.support.processes import (
    FOOTFALL,
    finished,
    program,
    running,
    wait_for,
    without_compile_notice,
)

INTERRUPTED = "footfall: Interrupted. Any previous result is still in place.\n"


@pytest.fixture(autouse=True)
def _inputs():
    write_inputs()


@pytest.fixture(params=JOBS)
def job(request, command):
    """It has a previous result."""
    assert command(*arguments(request.param, "old"))[0] == 0
    return request.param


def bound_by_permissions(*command):
    if os.geteuid():
        return finished(*command)
    return finished(program("setpriv"), "--bounding-set=-dac_override", *command)


def assert_fails_in_a_line(done, words):
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert words in done.stderr


@pytest.mark.parametrize(
    ("name", "output", "request_to_stop"),
    [
        ("also-viewed", "results/out.csv", "SIGINT"),
        ("top", "results/out", "SIGTERM"),
        ("enrich", "results/out", "SIGINT"),
        ("index", "results/out", "SIGTERM"),
    ],
)
def test_stopping_at_every_moment(name, output, request_to_stop):
    path = os.pathsep.join([str(PROJECT), os.environ.get("PYTHONPATH", "")])
    script = [sys.executable, Path(__file__).with_name("every_moment.py")]
    done = finished(
        *script, name, output, "SIGKILL", request_to_stop, env=os.environ | {"PYTHONPATH": path}
    )
    assert done.returncode == 0, done.stderr
    assert {tuple(json.loads(line)) for line in done.stdout.splitlines()} == {
        ("SIGKILL", -9, "", "old", True),
        ("SIGKILL", -9, "", "new", True),
        (request_to_stop, 1, INTERRUPTED, "old", True),
        (request_to_stop, 0, "", "new", True),
    }


def test_a_full_disk(job):
    before = snapshot("results")
    failed = finished(
        *(*FOOTFALL, *arguments(job, "new")),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
    )
    assert_fails_in_a_line(failed, "Cannot write results/out: File too large")
    assert snapshot("results") == before


@pytest.mark.parametrize("given", [["-"], ["new.csv", "-o", "out.xlsx"]])
def test_a_full_disk_for_scratch_files(given):
    failed = finished(
        *(*FOOTFALL, "also-viewed", *given),
        input=Path("new.csv").read_text(),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
    )
    assert_fails_in_a_line(failed, "Set TMPDIR")


def test_a_full_disk_for_compiled_code(tmp_path):
    script = "from footfall.arrays.hashing import *; print(len(hashes(pa.array(['a']))))"
    done = finished(
        *(sys.executable, "-c", script),
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "compiled")},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
    )
    assert done.stdout == "1\n", done.stderr


@pytest.mark.parametrize(
    ("protected", "words"), [("results", "Permission denied"), ("results/out", "is read-only")]
)
def test_a_read_only_output(job, protected, words):
    before = snapshot("results")
    os.chmod(protected, 0o555)
    assert_fails_in_a_line(bound_by_permissions(*FOOTFALL, *arguments(job, "new")), words)
    assert (snapshot("results"), os.listdir("results")) == (before, ["out"])


def test_a_read_only_folder_in_the_old_result_is_not_left_behind(command):
    command(*arguments("top", "old"))
    os.chmod("results/out/_rejected", 0o555)
    done = bound_by_permissions(*FOOTFALL, *arguments("top", "new"))
    assert (done.returncode, os.listdir("results")) == (0, ["out"])


def test_a_second_run_on_one_output(job, command, tmp_path):
    before = snapshot("results")
    first = [*FOOTFALL, *(argument.replace("new.csv", "-") for argument in arguments(job, "new"))]
    with running(first, tmp_path / "log", stdin=subprocess.PIPE) as waiting:
        wait_for(Path("results/.out.footfall/new").exists, "the first run")
        status, _, said = command(*arguments(job, "old"))
        assert (status, "Another run is writing results/out" in said) == (1, True)
        waiting.communicate(Path("new.csv").read_bytes())
    assert (waiting.returncode, os.listdir("results")) == (0, ["out"])
    assert snapshot("results") != before


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def started(*given, **streams):
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    streams = {"stderr": subprocess.PIPE} | streams
    done = subprocess.run([*FOOTFALL, *given], text=True, env=buffered, **streams)
    done.stderr = without_compile_notice(done.stderr or "")
    return done


@pytest.mark.parametrize("output", ["-", "/dev/stdout"])
def test_rejected_rows_are_saved_though_the_reader_has_left(closed_pipe, output):
    given = [*arguments("top", "new", output), "--rejected", "bad.csv"]
    done = started(*given, stdout=closed_pipe)
    assert (done.returncode, "1 rejected" in done.stderr) == (0, True)
    assert "a,b,c,d,e,f,g" in Path("bad.csv").read_text()


def test_a_result_is_written_though_nobody_listens(job, closed_pipe):
    before = snapshot("results")
    given = [*arguments(job, "new"), "--summary", "/dev/stdout"]
    assert started(*given, stdout=closed_pipe, stderr=closed_pipe).returncode == 0
    assert snapshot("results") != before


def test_a_failure_keeps_its_status_though_nobody_listens(closed_pipe):
    assert started("top", stderr=closed_pipe).returncode == 2


def test_standard_output_on_a_full_disk():
    with open("/dev/full", "wb") as full:
        failed = started(*arguments("top", "new", None), "--where", "amount<9", stdout=full)
    assert_fails_in_a_line(failed, "Cannot write standard output: No space left")


def test_streams_that_a_daemon_has_closed():
    assert started(*arguments("top", "new"), preexec_fn=lambda: os.closerange(0, 3)).returncode == 0
    assert_fails_in_a_line(started("also-viewed", "-", preexec_fn=lambda: os.close(0)), "no rows")
    failed = started(*arguments("top", "new", None), preexec_fn=lambda: os.close(1))
    assert (failed.returncode, "Standard output is closed" in failed.stderr) == (2, True)
