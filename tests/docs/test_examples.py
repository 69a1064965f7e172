import io
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from gitmem.cli.main import cli
from tests.docs import outputs, scenes, stores
from tests.docs.pages import PAGES, Command, gitmem_calls, python_examples, steps

# These tell a story, and each of their commands is a real process.
WALKS = ("quickstart", "checkpoints", "handoffs", "sync", "review")
# These list commands that build and test gitmem, or that make no sense one after another.
ONLY_PARSED = ("CONTRIBUTING", "architecture", "benchmarks", "commands", "faults")
FOLLOWED = [n for n, page in PAGES.items() if n not in ONLY_PARSED and steps(page.read_text())]


@pytest.fixture
def usage_error(monkeypatch):
    """What the real command line says against some arguments. It runs nothing."""
    monkeypatch.setattr(click.Command, "invoke", lambda *_: None)
    monkeypatch.setattr(click.Path, "convert", lambda _, value, *__: value)
    monkeypatch.setattr(click.File, "convert", lambda *_: io.BytesIO(b"text"))

    def parse(arguments):
        result = CliRunner().invoke(cli, arguments, input="piped", catch_exceptions=False)
        return result.output if result.exit_code else ""

    return parse


def test_every_command_parses(usage_error):
    calls = [
        (name, call)
        for name, page in PAGES.items()
        for step in steps(page.read_text())
        if isinstance(step, Command)
        for call in gitmem_calls(step.text)
    ]
    assert {"README", *WALKS} <= set(FOLLOWED) <= {name for name, _ in calls}
    assert [(name, call, error) for name, call in calls if (error := usage_error(call))] == []


def test_a_wrong_command_does_not_parse(usage_error):
    for line in ("task crate x", "task create", "task create x --soon", "init --agent vim"):
        assert usage_error(line.split())


@pytest.mark.slow
@pytest.mark.parametrize("name", FOLLOWED)
def test_the_commands_of_a_page_go_as_shown(reader, name):
    if set_up := stores.of(name):
        set_up(reader)
    reader.follow(PAGES[name].read_text(), scenes, quick=name not in WALKS)


@pytest.mark.parametrize("name", [n for n in PAGES if python_examples(PAGES[n].read_text())])
@pytest.mark.slow
def test_python_examples_print_what_is_shown(repo, name):
    """A page's blocks make one program, as later ones build on earlier ones."""
    examples = python_examples(PAGES[name].read_text())
    program = "\nprint('<next>')\n".join(code for code, _ in examples)
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=repo.path, text=True)
    for (_, shown), output in zip(examples, printed.split("<next>\n"), strict=True):
        assert outputs.match(shown or ["..."], output, {}) is not None, output
