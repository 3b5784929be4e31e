import numpy as np
import pyarrow as pa

from mapmatch.outputs.spool import Spool


def test_parts_come_back_with_every_column_in_one_type(tmp_path):
    with Spool(tmp_path) as spool:
        spool.add(pa.table({"a": [2**62 + 1], "b": [None]}))
        spool.add(pa.table({"c": [True], "a": ["x"], "b": [1.5]}))
        assert pa.concat_tables(spool).to_pydict() == {
            "a": [str(2**62 + 1), "x"],
            "b": [None, 1.5],
            "c": [None, True],
        }


def test_parts_are_small_even_if_rows_are_large(tmp_path):
    with Spool(tmp_path) as spool:
        spool.add(pa.table({"line": [np.zeros(100_000)] * 40}))
        sizes = [len(part) for part in spool]
    assert sum(sizes) == 40
    assert max(sizes) <= 12
