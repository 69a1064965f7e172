import pytest

from gitmem.local import receipts
from gitmem.store.store import Store


@pytest.mark.parametrize("layout", ["--no-split-index", "--split-index", "--index-version=4"])
def test_the_daemon_declines_a_submodule_in_any_layout_of_the_index(repo, monkeypatch, layout):
    monkeypatch.setattr(receipts, "_is_first_process", lambda: True)
    opened = Store(repo.path, "user", print).repo
    receipts.require_own_process_for_submodules(opened)
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{repo.git('rev-parse', 'HEAD')},lib")
    repo.git("update-index", *layout.split("="))
    with pytest.raises(receipts.Declined):
        receipts.require_own_process_for_submodules(opened)
