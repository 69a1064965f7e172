"""Two files whose names differ only in case, where the file system tells them apart."""

import pytest

from tests.support import settle


def test_an_untracked_file_travels_beside_a_staged_one_of_another_spelling(pair):
    a, b = pair
    if (a.path / "Readme").exists():
        pytest.skip("this file system ignores case")
    a.git("mv", "README", "Readme")
    a.write("README", "another file\n")
    a.run("handoff", a.task(), "--to", "b")
    settle(a, b)
    b.run("resume", "--restore")
    assert (b.read("README"), b.read("Readme")) == ("another file\n", "hello\n")
