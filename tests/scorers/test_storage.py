import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mapmatch.scorers import checked_scores, find_scorer
from mapmatch.scorers.finding import SHIPPED_WEIGHTS
from roadnets import InputError

TEXT = (SHIPPED_WEIGHTS / "fnn.json").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("scorers") / "mine.json"


def edited(**changes):
    return json.dumps(json.loads(TEXT) | changes).encode()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT[:700].encode(), "cut short"),
        (b"", "not a scorer file"),
        (b'{"type": "FeatureCollection"}', "not a scorer file"),
        (b"[1, 2]", "not a scorer file"),
        (b"[" * 100_000, "not a scorer file"),
        (b"\x80\x04\x95 a pickle", "not a scorer file"),
        (edited(version=2, model=None), "format 2.*Upgrade"),
        (edited(model={"kind": "os:system"}), "no model of kind 'os:system'"),
        (edited(model={"kind": "rules"}), "'centres' is missing"),
        (edited(gain=float("nan")), "not numbers"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_fault(content, message, file):
    file.write_bytes(content)
    with pytest.raises(InputError, match=f"mine.json.*{message}"):
        find_scorer(str(file))


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    for path in (str(tmp_path / "none.json"), tmp_path):
        with pytest.raises(InputError, match="cannot read the scorer file"):
            find_scorer(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_an_editor_scores_the_same(encoding, file):
    file.write_text(TEXT, encoding=encoding, newline="\r\n")
    inputs = np.array([[3.0, 4], [30, 40]])
    assert (find_scorer(file).score(inputs) == find_scorer("fnn").score(inputs)).all()


@settings(max_examples=300)
@given(st.sampled_from(sorted(SHIPPED_WEIGHTS.glob("*.json"))), st.data())
def test_any_changed_value_gives_a_working_scorer_or_a_message(file, shipped, data):
    document = json.loads(shipped.read_bytes())
    table = data.draw(st.sampled_from([document, document["model"], document["training"]]))
    odd_values = [None, "text", -1, 10**400, True, [], [[]], [1.0], [[1.0, 2.0]], [[[1.0]]], {}, {"a": 1}]
    table[data.draw(st.sampled_from(sorted(table)))] = data.draw(st.sampled_from(odd_values))
    file.write_text(json.dumps(document))
    try:
        scorer = find_scorer(file)
    except InputError as error:
        assert "mine.json" in str(error)
    else:
        assert checked_scores(scorer, np.ones((3, 2))).shape == (3,)
