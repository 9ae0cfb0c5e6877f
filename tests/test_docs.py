"""The manual is true.

Blocks marked `sh` and `console`, and Python that uses `examples/`, run in their page's order.
Blocks marked `bash` need what a test does not have, so their commands are only parsed.
"""

import datetime
import os
import re
import shlex
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

import footfall
from footfall.cli.parser import parse
from footfall.options.commands import COMMANDS
from footfall.options.declare import flag
from tests.support.files import PROJECT, write
from tests.support.processes import finished

PAGES = {
    str(path.relative_to(PROJECT)): path.read_text(encoding="utf-8")
    for path in sorted([*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")])
}
MANUAL = "\n".join(text for name, text in PAGES.items() if name.startswith("docs"))


def blocks(text):
    return re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def shell(script, **environment):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return finished("sh", "-ec", script, env=os.environ | {"PATH": path} | environment)


def printed(script):
    done = shell(script)
    assert done.returncode == 0, f"{script}\n{done.stderr}"
    return (done.stdout + done.stderr).splitlines()


@pytest.mark.parametrize(
    "page", [page for page in PAGES if re.search("```(sh|console)\n", PAGES[page])]
)
def test_the_examples_run_and_print_what_is_shown(page):
    shutil.copytree(PROJECT / "examples", "examples")
    for language, code in blocks(PAGES[page]):
        if language == "sh":
            printed(code)
        elif language == "python" and "examples/" in code:
            exec(code, {"footfall": footfall})
        elif language == "console":
            for example in re.split(r"^\$ ", code, flags=re.MULTILINE)[1:]:
                script, *shown = example.splitlines()
                lines = iter(printed(script))
                assert [line for line in shown if line != "..." and line not in lines] == []


def test_every_command_line_is_understood():
    fenced = "".join(code for language, code in blocks(MANUAL) if language == "bash")
    lines = re.findall(r"^footfall .*", fenced.replace("\\\n", ""), re.MULTILINE)
    lines += re.findall(r"`(footfall \w[^`]* -[^`]*)`", MANUAL)
    lines += [example for command in COMMANDS.values() for example in command.examples]
    assert len(lines) > 30
    for line in lines:
        words = shlex.split(re.sub(r" --config \S+", "", line))[1:]
        assert parse(words)[0].command.name.split()[0] == words[0]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_documented(name, command):
    assert f"footfall {name} " in MANUAL
    flags = map(flag, COMMANDS[name].keywords)
    assert [option for option in flags if not re.search(rf"{option}(?![\w-])", MANUAL)] == []
    shown = command(*name.split(), "--help")[1].partition("examples:\n")[2].splitlines()
    assert tuple(map(str.strip, shown)) == COMMANDS[name].examples != ()


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((.*?)\)", PAGES[page])
    ):
        if "://" not in path:
            target = (PROJECT / page).parent / path if path else PROJECT / page
            assert target.exists(), path
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [
                    re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles
                ]
    assert not page.startswith("docs") or f"({page})" in PAGES["README.md"]


def test_the_nightly_recipe(tmp_path):
    recipe = dict(blocks(PAGES["docs/nightly.md"]))
    # The first log is up to 48 hours old, and more if midnight or a change of the clocks comes.
    write("shop/footfall.toml", recipe["toml"].replace('max-age = "2d"', 'max-age = "3d"'))
    write("shop/nightly.sh", recipe["shell"])
    shutil.copy(PROJECT / "examples" / "catalog.csv", "shop")
    Path("shop/venv").symlink_to(sys.prefix)

    def log(age, *products):
        day = datetime.datetime.now(ZoneInfo("Europe/Berlin")).date() - datetime.timedelta(age)
        rows = "".join(f"{day} 23:59:59,v{age},{product}\n" for product in products)
        write(f"shop/logs/{day}.csv", f"time,visitor,product\n{rows}")

    def night():
        line = recipe["crontab"].splitlines()[0].split(maxsplit=5)[5]
        done = shell(line, HOME=str(tmp_path), PATH=os.defpath)
        with closing(sqlite3.connect("shop/site.db")) as site:
            query = "SELECT related FROM also_viewed WHERE item = 'Tripod' AND score ORDER BY rank"
            return done.returncode, [row[0] for row in site.execute(query)], done.stdout

    log(2, "Tripod", "Camera bag", "Milk frother")
    status, related, mail = night()
    assert (status, related, "The newest view is" in mail) == (0, ["Camera bag"], True)
    log(1, "Tripod", "Memory card")
    assert night()[:2] == (0, ["Memory card", "Camera bag"])
    write("shop/logs/cut.csv.gz", b"\x1f\x8b\x08")
    status, related, mail = night()
    assert (status, related, "cut.csv.gz" in mail) == (1, ["Memory card", "Camera bag"], True)
    assert Path("shop/results/today.html").exists()
