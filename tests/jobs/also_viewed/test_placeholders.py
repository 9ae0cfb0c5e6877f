"""Words that stand where a log has no visitor or no item."""

import shlex
import shutil

import pytest

import footfall
from tests.support.engines import collected
from tests.support.files import FIXTURES, write


def log(*views):
    rows = "".join(f"{visitor}\t{item}\t2026-06-29\tview\n" for visitor, item in views)
    return write("a.tsv", "who\titem\ttime\tevent\n" + rows)


@pytest.mark.parametrize("options", [{}, {"missing": "guest"}])
def test_an_exported_null_is_no_visitor(options):
    name = log((r"\N", "A"), (r"\N", "B"), ("u", "C"), ("u", "D"))
    lists, summary = collected(footfall.also_viewed(name, visitor="who", **options))
    assert ([row[0] for row in lists], summary.skipped) == (["C", "D"], {"no visitor": 2})


def test_also_in_a_store_whose_words_are_fixed():
    shutil.copytree(FIXTURES / "formats" / "store-1", "store")
    added = footfall.store_add("store", log((r"\N", "A"), (r"\N", "B"), ("u", "C")))
    assert added.skipped == {"no visitor": 2}


@pytest.mark.parametrize("word", ["(not set)", r"\N", "undefined"])
def test_such_an_item_stays_with_a_warning(word):
    name = log(("u", word), ("u", "A"), ("v", word), ("", word))
    lists, summary = collected(footfall.also_viewed(name, visitor="who"))
    assert len(lists) == 2
    assert [text.partition(". ")[0] for text in summary.warnings] == [
        f"In 2 rows, the item is '{word}'"
    ]
    condition = shlex.split(summary.warnings[0].removesuffix(".").rpartition("--where")[2])
    lists, summary = collected(footfall.also_viewed(name, visitor="who", where=condition))
    assert (lists, summary.skipped["filtered"]) == ([], 3)
