import os
import resource

import pytest

from gitmem.git.entry import ObjectError
from gitmem.git.repo import Repo


def test_a_commit_that_does_not_fit_on_the_disk_is_an_error(repo):
    objects = Repo(repo.path).objects
    tree, message = objects.tree_of(repo.tip()), os.urandom(1 << 20).hex()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 19, limits[1]))
    try:
        with pytest.raises(ObjectError, match="disk has room"):
            objects.write_commit(tree, [], message, ("Test", "test@example.com"))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
