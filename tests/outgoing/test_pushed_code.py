"""Which files and names the team can see."""

import pytest

from gitmem.outgoing.pushed_code import PushedCode
from gitmem.store.store import Store


@pytest.fixture
def pushed(pair):
    a, _ = pair
    for path in ("shop/cart_totals.py", "shop/old_prices.py"):
        a.write(path, path)
    a.git("add", ".")
    a.git("commit", "-qm", "Shop")
    a.git("push", "-q", "origin", "HEAD")
    a.git("mv", "shop/old_prices.py", "shop/secret_prices.py")
    a.git("commit", "-qm", "Not pushed")
    for path in ("drafts/cart_totals.py", "drafts/old_prices.py", "drafts/takeover_plan.md"):
        a.write(path, path)
    return PushedCode(Store(a.path, "user", print))


def test_only_the_very_path_of_a_pushed_file_is_the_teams(pushed):
    theirs = ["shop/cart_totals.py", "shop/old_prices.py"]
    ours = ["shop/secret_prices.py", "drafts/cart_totals.py"]
    no_files = ["shop", "", "/shop/cart_totals.py", "shop/cart_totals.py/x", "\ud800"]
    assert [*filter(pushed.has_file, theirs + ours + no_files)] == theirs


def test_a_name_is_the_teams_if_any_pushed_file_has_it(pushed):
    theirs = ["pytest cart_totals.py", "pytest old_prices.py", "pytest shop/", "make unheard_of"]
    ours = ["pytest secret_prices.py", "cat takeover_plan", "diff cart_totals.py drafts/"]
    assert [*filter(pushed.is_unpushed_named, theirs + ours)] == ours
