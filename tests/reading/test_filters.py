import operator
from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from footfall.errors import DataError, UsageError
from tests.support.files import write
from tests.support.reading import read

LOG = "id,event,n\na,view,9\nb,View,10\nc,preview,-1.5\nd,,\ne,x=y,1e1\n"


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("event=view", "a"),
        (" EVENT == view ", "a"),
        ("event!=view", "bcde"),
        ("event=", "d"),
        ("event!=", "abce"),
        ("event=x=y", "e"),
        ("n=10", "b"),
        ("n<10", "ac"),
        ("n<=10", "abce"),
        ("n>9", "be"),
        ("n>=-1.5", "abce"),
        ("event~view", "ac"),
        ("event~(?i)^view$", "ab"),
        ("event!~view", "bde"),
        ("2=view", "a"),
        ("{id}:{n}=a:9", "a"),
        (["event~iew", "n>0"], "ab"),
    ],
)
def test_conditions(where, kept):
    name = write("a.csv", LOG)
    found = read(name, "id", where=where)
    assert "".join(found.values) == kept
    assert found.account.skipped == {"filtered": 5 - len(kept)}


def test_numbers_that_a_float_would_confuse():
    name = write("a.csv", "n\n9007199254740992\n9007199254740993\n")
    assert read(name, "n", where="n>9007199254740992").values == ["9007199254740993"]


def test_a_word_among_numbers_is_rejected_unless_another_filter_drops_it():
    name = write("a.csv", "n,keep\n1,y\nNaN,y\nmany,n\n")
    found = read(name, "n", where=["n>0", "keep=y"], max_rejected=1)
    assert (found.values, found.positions, found.account.skipped) == (["1"], [3], {"filtered": 1})
    assert "not an amount" in found.rejected[0]["reason"]


def test_a_filtered_row_is_not_rejected_for_its_time():
    name = write("a.csv", "kind,t\nview,2026-03-05\ntotal,never\n")
    assert read(name, time="t", where="kind=view").account.skipped == {"filtered": 1}


def test_a_name_in_a_filter_means_that_there_is_a_header():
    assert read(write("a.csv", LOG), 1, where="event!=view").values == list("bcde")


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("event", "not a condition. Write COL=VALUE"),
        ("=view", "not a condition"),
        ("n>2026-03-05", "compares numbers"),
        ("event~(?=a)", "RE2"),
        ("evnt=view", "Did you mean event"),
        ("event=\udcff", "not valid text"),
    ],
)
def test_a_wrong_condition_is_explained(where, message):
    with pytest.raises(UsageError, match=message):
        read(write("a.csv", LOG), "id", where=where)


NUMBERS = st.builds(
    "{}{}{}".format,
    st.sampled_from(["", "-", "+"]),
    st.sampled_from(["0", "1", "01", "1.0", ".1", "10", "1.00000000000000000001", "9" * 20]),
    st.sampled_from(["", "e1", "E-1", "e400", "e-400"]),
)
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@settings(max_examples=80)
@given(st.lists(NUMBERS, max_size=12), st.sampled_from(list(ORDERINGS)), NUMBERS)
def test_comparisons_agree_with_decimal(numbers, sign, bound):
    numbers = [*numbers, bound, "-1e999", "1e999"]
    expected = [text for text in numbers if ORDERINGS[sign](Decimal(text), Decimal(bound))]
    assert read(pa.table({"n": numbers}), "n", where=f"n{sign}{bound}").values == expected


@pytest.mark.parametrize("where", [["Event=views"], ["event=view", "event=buy"]])
def test_when_no_row_passes_the_values_are_shown(where):
    name = write("a.csv", "id,event\n1,buy\n2,view\nid,event\n3,view\n")
    with pytest.raises(DataError, match="has values such as 'view', 'buy'") as refusal:
        read(name, "id", where=where)
    assert ("one value or another" in str(refusal.value)) == (len(where) > 1)
