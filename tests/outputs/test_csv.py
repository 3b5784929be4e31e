import csv

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from mapmatch.outputs.csv import write_csv


def rows(file):
    with file.open(newline="", encoding="utf-8") as stream:
        return list(csv.reader(stream))


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    text = ["=1+1", "@SUM(A1)", "-2+3", " +cmd", "-8.61", "+3", "-1e-5", "a=b", None]
    write_csv(tmp_path / "t.csv", pd.DataFrame({"=name": text, "kind": pd.Categorical(text), "x": -1.5}))
    header, *body = rows(tmp_path / "t.csv")
    assert header == ["'=name", "kind", "x"]
    safe = ["'=1+1", "'@SUM(A1)", "'-2+3", "' +cmd", "-8.61", "+3", "-1e-5", "a=b", ""]
    assert body == [[cell, cell, "-1.5"] for cell in safe]


def test_missing_values_long_ids_and_mixed_columns(tmp_path):
    table = {"id": pd.array([2**62 + 1, None]), "x": np.array([np.nan, 0.1]), "any": [1, "b"]}
    write_csv(tmp_path / "t.csv", table)
    assert rows(tmp_path / "t.csv")[1:] == [[str(2**62 + 1), "", "1"], ["", "0.1", "b"]]


@given(st.lists(st.tuples(st.text(), st.floats(allow_nan=False))))
def test_every_cell_reads_back(tmp_path_factory, cells):
    file = tmp_path_factory.mktemp("csv") / "t.csv"
    write_csv(file, {"text": [text for text, _ in cells], "number": [number for _, number in cells]})
    for (text, number), (written_text, written_number) in zip(cells, rows(file)[1:], strict=True):
        assert written_text in (text, "'" + text)
        assert not written_text.startswith(("=", "@"))
        assert float(written_number) == number
