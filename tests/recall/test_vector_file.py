import numpy
import pytest

from gitmem.recall.semantic.vector_file import VectorFile
from gitmem.recall.semantic.vectors import Comparison

SIZE = 100  # which is no whole number of words


@pytest.fixture
def opened(tmp_path, monkeypatch):
    monkeypatch.setattr("gitmem.recall.semantic.vector_file._LONG", 200)
    monkeypatch.setattr("gitmem.recall.semantic.vector_file._FIRST_CUT", 20)
    return lambda: VectorFile(tmp_path / "vectors", tmp_path / "lock", SIZE)


def added(file, keys):
    rows = numpy.zeros(len(keys), file.row)
    rows["key"] = keys
    rows["vector"] = numpy.random.default_rng(len(keys)).integers(-127, 128, (len(keys), SIZE))
    rows["scale"] = 1 / numpy.linalg.norm(rows["vector"].astype("f4"), axis=1)
    file.add(rows)
    return {int(row["key"]): row["vector"] * row["scale"] for row in rows}


def test_a_long_file_is_searched_by_its_signs_and_its_latest_rows_whole(opened):
    vectors = added(file := opened(), range(-250, 250))
    file.add_signs()
    vectors |= added(file, [2**40, 2**41 + 7])
    for key in (-250, 7, 249, 2**41 + 7):
        comparison = Comparison(opened(), vectors[key], 0)
        assert next(iter(comparison.nearest(3))) == key
        assert comparison.of([key, 999]).keys() == {key}
        assert comparison.of([key])[key][0] == pytest.approx(1)
    assert sum(map(len, opened().likely_nearest(vectors[7]))) == 22


def test_signs_of_other_rows_are_not_used(opened):
    added(file := opened(), range(300))
    file.add_signs()
    file.path.unlink()
    vectors = added(file := opened(), range(1000, 1400))
    for _ in ("without signs", "with new ones"):
        assert next(iter(Comparison(opened(), vectors[1005], 0).nearest(1))) == 1005
        file.add_signs()
    file.keep_only(numpy.array([1005]))
    assert opened().keys().tolist() == [1005]
