"""docs/python-api.md against the API itself."""

import inspect
import re
from operator import attrgetter

import gitmem
from gitmem.api import Gitmem
from tests.docs.pages import PAGES

PAGE = PAGES["python-api"].read_text()
PROSE = re.sub(r"(?s)```.*?```", "", PAGE)
FEATURES, OWN = re.findall(r"(?s)\n## (?:Features|The store's own methods)\n(.*?)(?=\n## )", PROSE)


def rows(section):
    """The code spans in each row's two cells."""
    cells = re.findall(r"(?m)^\|(.*?)\|(.*)\|$", section)
    return [[re.findall(r"`(.*?)`", cell) for cell in row] for row in cells]


def test_every_public_name_is_on_the_page():
    features = {name for names, _ in rows(FEATURES) for name in names}
    own = set(re.findall(r"`(\w+)", re.sub(r"(?m)^(\|.*?\|).*", r"\1", OWN)))
    public = {name for name in dir(Gitmem) if not name.startswith("_")}
    assert public - features - own == set()
    assert set(gitmem.__all__) - set(re.findall(r"`(?:gitmem\.)?(\w+)", PROSE)) == set()


def test_every_method_of_a_feature_exists(repo):
    listed = [(f, m) for features, methods in rows(FEATURES) for f in features for m in methods]
    assert ("tasks.steps", "add") in listed
    assert [(f, m) for f, m in listed if not hasattr(attrgetter(f)(repo.api), m)] == []


def test_every_argument_exists():
    calls = re.findall(r"(\w+)\((.*?)\)", " ".join(" ".join(names) for names, _ in rows(OWN)))
    assert ("get", "record_id") in calls
    for name, arguments in calls:
        real = inspect.signature(getattr(Gitmem, name)).parameters
        assert set(re.findall(r"\w+", arguments)) <= set(real), name
