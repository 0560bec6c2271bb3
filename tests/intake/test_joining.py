import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scorewright.core.errors import InputError
from scorewright.intake.joining import joined
from support.sources import rows_of, steps_run_directly  # noqa: F401


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.tuples(st.sampled_from([1, 3, 20_000, 60_000]), st.booleans()), max_size=6))
def test_every_row_keeps_its_order_type_and_place(files):
    def batch(number, rows, as_text):
        frame = pl.select(file=number, row=pl.int_range(rows).cast(str if as_text else int))
        return frame, lambda index: f"{number}:{index}"

    batches = [batch(number, *file) for number, file in enumerate(files)]
    found = list(joined(batches))
    pieces = [piece for frame, _ in found for piece in frame.partition_by("file")]
    for piece, (frame, _) in zip(pieces, batches, strict=True):
        assert piece.equals(frame)
    for frame, place in found:
        for index in (0, min(3, frame.height - 1), frame.height // 2, frame.height - 1):
            assert place(index) == "{}:{}".format(*frame.row(index))


def test_short_batches_become_one():
    assert [len(frame) for frame, _ in joined([(pl.DataFrame({"x": [1, 2]}), str)] * 30)] == [60]


@pytest.mark.usefixtures("steps_run_directly")
def test_a_bad_cell_is_found_in_its_own_file(tmp_path):
    for name, last in (("a", "3"), ("b", "soon"), ("c", "3")):
        (tmp_path / f"{name}.csv").write_text(f"id,amount\n1,1\n2,2\n3,{last}\n")
    with pytest.raises(InputError, match=r"b\.csv, line 4"):
        rows_of(tmp_path, {"amount": "number"}, path="*.csv")
