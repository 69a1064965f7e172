import json
import random

import pytest

from gitmem.capture.paths import Place, is_excluded
from gitmem.capture.secrets import TraceRedactor
from tests.events import Run, ledger, on_branch, view
from tests.redaction.test_redactor import BODY, KEY
from tests.support import TOKEN

PLAIN = "walrus-umbrella-nine"  # no pattern could know this for a secret


def everything(repo):
    repo.run("search", "anything")
    repo.run("episode", "list")
    return repo.every_object() + repo.every_state_file()


def test_planted_secrets_reach_no_object_ledger_index_or_log(repo):
    repo.run("config", "share", "excerpts")
    repo.run("config", "capture.redact", r"ACME-\d{6}")
    repo.git("switch", "-qc", "fix/ACME-654321")
    escaped = json.dumps(json.dumps({"note": f"a\n{TOKEN}", "password": "open sesame"}))
    run = Run(repo).prompt(f"Use {TOKEN} for ACME-123456 <private>{PLAIN}</private>, thanks")
    run.shell(f"pytest --token {BODY}", 1, f"Error: {escaped} at https://u:hunter2x@db/x")
    run.shell(f"curl -u admin:{PLAIN} localhost", 0, KEY)
    run.tool("mcp__x__y", {"a": [{"credentials": {"user": {"value": PLAIN}}}], TOKEN: 1}, escaped)
    run.write(".env", f"GREETING={PLAIN}\n").write("config.py", f"KEY = '{TOKEN}'\n")
    run.write("fine.py").stop(f"I used {TOKEN}.")
    repo.run("hook", "claude-code", stdin=f'{{"prompt": "{TOKEN}"')
    stored = everything(repo)
    for secret in (TOKEN, BODY, PLAIN, "ACME-123456", "open sesame", "hunter2x"):
        assert secret.encode() not in stored
    assert "ACME-" not in on_branch(repo) and b"ACME-" not in ledger(repo)
    prompt = repo.json("trace", "list")[0]
    assert prompt["redactions"] == {"github-token": 1, "custom": 1, "private": 1}
    assert prompt["text"].endswith(", thanks")
    (checkpoint,) = repo.json("checkpoint", "list")
    assert checkpoint["files"] == ["fine.py"]
    assert checkpoint["left_out"] == [".env (a likely secret)", "config.py (a likely secret)"]


@pytest.mark.parametrize(
    ("tool", "arguments", "output"),
    [
        ("Read", {"file_path": "deploy/.env.production"}, f"1\tNAME={PLAIN}"),
        ("Edit", {"file_path": "prod.env", "old_string": "a", "new_string": PLAIN}, ""),
        ("Bash", {"command": "cd app && cat .env | sort"}, f"NAME={PLAIN}"),
        ("Bash", {"command": f"echo NAME={PLAIN} >> .env"}, ""),
        ("Bash", {"command": f"cat > .env <<EOF\nNAME={PLAIN}\nEOF"}, ""),
        ("Bash", {"command": "grep -rn NAME ."}, f"./.env:3:NAME={PLAIN}\napp.py:1:kept"),
        ("Bash", {"command": "git diff"}, f"diff --git a/.env b/.env\n+NAME={PLAIN}\n"),
        ("Bash", {"command": "rg --heading NAME"}, f".env\n1:NAME={PLAIN}\n\na.py\n1:kept"),
        ("mcp__fs__read", {"paths": ["a.py", "sub/.env"]}, f"NAME={PLAIN}"),
        ("Grep", {"pattern": "NAME"}, f"File: .env\nL1: NAME={PLAIN}\nFile: a.py\nL1: kept"),
    ],
)
def test_the_contents_of_env_files_are_not_stored(repo, tool, arguments, output):
    Run(repo).tool(tool, arguments, output)
    assert PLAIN.encode() not in ledger(repo) and b"REDACTED:env-file" in ledger(repo)
    assert ("kept" in output) == (b"kept" in ledger(repo))


@pytest.mark.parametrize(
    "form",
    [
        "mysql -uroot -p{} shop",
        "docker login -u me -p {}",
        "aws configure set aws_secret_access_key {}",
        "ENV API_TOKEN {}",
        "<password>{}</password>",
        "- name: DB_PASSWORD\n  value: {}",
        '{{"a": {{"credentials": {{"user": [{{"value": "{}"}}]}}}}, "secrets": ["{}"]}}',
        '{{"Authorization": "{}", "cookie": "{}"}}',
        '"-----BEGIN PRIVATE KEY-----\\n" +\n"{}{}"',
        "password: \x1b[1m{}",
    ],
)
def test_secrets_in_commands_and_output_go(form):
    cleaned = TraceRedactor((), ()).bounded(form.format(BODY, BODY), 1000)
    assert BODY not in cleaned and "[REDACTED:secret]" in cleaned


def test_a_value_from_the_env_file_is_hidden_wherever_it_turns_up(repo):
    repo.write(".env", f'export DB_PASSWORD="{PLAIN}"\nHOST=localhost\nMODE=development\n')
    Run(repo).shell("source .env && ./show", 0, f"localhost development {PLAIN}")
    assert view(repo, "commands", "output") == [("localhost development [REDACTED:env-file]",)]


@pytest.mark.parametrize(
    "text",
    [
        "git show 9fceb02d0ae598e95dc970b74767f19372d61af8 123e4567-e89b-12d3-a456-426614174000",
        "grep -rn process.env src && cat .env.example",
        'token = lexer.next_token(); {"max_tokens": 4096, "key": "cart"}',
        'git commit -m "Ignore .env files"; grep -rn config.env src',
        "deploy --token $TOKEN --password-file secrets.txt",
        "def f(password: str, api_key: Optional[str] = None)",
    ],
)
def test_ordinary_code_stays_readable(repo, text):
    Run(repo).shell(text, 0, text)
    assert view(repo, "commands", "command", "output", "redactions") == [(text, text, {})]


def test_private_spans_may_nest_or_lack_their_end(repo):
    run = Run(repo).prompt(f"a <private>b <PRIVATE>c</private> {PLAIN}</private> d")
    run.prompt(f"e <private>{PLAIN}")
    assert view(repo, "prompts", "text") == [("a [REDACTED:private] d",), ("e [REDACTED:private]",)]


def test_long_output_is_cut_in_the_middle_and_marked(repo):
    Run(repo).shell("make", 0, "start\n" + "filler line\n" * 500_000 + "finish")
    ((output, cut),) = view(repo, "commands", "output", "cut")
    assert output.startswith("start") and output.endswith("finish") and len(output) < 17_000
    assert f"[… {cut:,} characters cut …]" in output and cut > 5_900_000


def test_no_cut_leaves_part_of_a_secret():
    rng = random.Random(1)
    for most in [60] * 300 + [9000] * 100:
        filler = [rng.choice((" ", "\n", "word ")) * rng.randrange(1, most) for _ in range(4)]
        text = f"{filler[0]}{TOKEN}{filler[1]} {KEY}{filler[2]} <private>\n{PLAIN}\n</private>"
        kept = TraceRedactor((), ()).bounded(text + filler[3], rng.randrange(20, 400))
        assert not any(part in kept for part in (TOKEN[4:12], TOKEN[-8:], BODY[:8], "umbrella"))


@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "password=",
        '"token":"',
        "<private>",
        "://a:",
        "eyJ",
        "--",
        "-----BEGIN PRIVATE KEY-----\n",
    ],
)
@pytest.mark.slow
def test_repetitive_input_is_stored(repo, unit):
    """At this size, a rule that took quadratic time would not end within the hook's timeout."""
    repo.run("config", "capture.redact", "(a+)+b")
    repo.run("config", "capture.exclude", "vault")
    text = unit * (600_000 // len(unit))
    Run(repo, process=True).prompt(text).shell(f"cat .env; pytest {text}", 1, text).shell(
        "x", 1, text
    )
    assert len(view(repo, None)) == 3


def test_excluded_paths_leave_no_name_and_no_content(repo):
    repo.run("config", "capture.exclude", "vault/")
    repo.run("config", "capture.exclude", "*.csv", "--add")
    run = Run(repo).prompt().write("src/vault/plan.txt", PLAIN).write("people.csv", PLAIN)
    run.shell("cat vault/plan.txt", 0, PLAIN).shell("grep -r u .", 0, f"people.csv:{PLAIN}\na.py:u")
    run.shell("cat peo*", 0, PLAIN).tool("Glob", {}, {"filenames": ["people.csv", "a.py"]})
    run.write("app.py").shell("pytest --ignore vault", 1).stop()
    assert view(repo, "file_changes", "path") == [("app.py",)]
    assert view(repo, "commands", "output")[1] == ("[REDACTED:excluded]\na.py:u",)
    assert repo.json("episode", "list")[0]["outcome"] == "failed"
    for hidden in (PLAIN, "plan.txt", "people.csv"):
        assert hidden.encode() not in everything(repo)


@pytest.mark.parametrize(
    ("pattern", "excluded"),
    [
        ("a", True),
        ("b/", True),
        ("a/b", True),
        ("/b", False),
        ("b/c.py", False),
        ("**/b/*.py", True),
        ("a/**/b/**/*.py", True),
        ("a/b/**/.py", False),
        ("A/B/", True),
        ("[!A-Z].py", True),
    ],
)
def test_exclusions_read_like_gitignore(pattern, excluded):
    assert is_excluded("a/b/c.py", [pattern]) is excluded


def test_no_other_spelling_of_a_path_passes_an_exclusion(tmp_path):
    assert is_excluded("Secrets/x", ["secrets/"])
    assert is_excluded("RE\u0301SUME\u0301S/x", ["résumés/"])

    root, other = tmp_path / "shop", tmp_path / "SHOP"
    root.mkdir()
    place = Place(str(root), "")
    if not other.exists():  # where case counts, it is another folder
        assert place.relative(f"{other}/vault/x") != "vault/x"
        other.symlink_to(root)
    assert place.relative(f"{other}/vault/x") == "vault/x"


def test_the_users_patterns_also_cover_records_and_must_be_usable(repo):
    assert "RE2" in repo.refused("config", "capture.redact", r"(?<=x)y")
    repo.run("config", "capture.redact", r"\d{4}")
    assert repo.json("remember", "The PIN is 4821")["text"] == "The PIN is [REDACTED:custom]"


def test_unreadable_preferences_stop_capture_rather_than_redaction(repo):
    (repo.state / "preferences.json").write_text('{"redact": ')
    Run(repo).prompt()
    assert not ledger(repo) and "preferences.json" in repo.refused("doctor")


@pytest.mark.parametrize(
    ("level", "shared"),
    [
        ("none", ()),
        ("metadata", ("pytest", "exit_code: 1", "app.py", "KeyError: 'total'")),
        (
            "excerpts",
            ("pytest", "exit_code: 1", "app.py", "KeyError: 'total'", "cart total", "Done"),
        ),
    ],
)
@pytest.mark.slow
def test_the_share_setting_bounds_the_branch_but_not_the_local_view(repo, level, shared):
    repo.run("config", "share", level)
    repo.git("config", "core.hooksPath", "/dev/null")  # a commit's checkpoint names its paths too
    run = Run(repo).prompt().shell("pytest", 1, "E   KeyError: 'total'\n1 failed")
    run.write("app.py", "fixed in\n").shell("pytest", 0, "1 passed")
    repo.commit()
    run.shell("git commit -m x").stop()
    repo.push()
    (episode,) = repo.json("episode", "list")
    assert (episode["title"], episode["outcome"]) == ("Fix the cart total.", "succeeded")
    known = (
        "pytest",
        "exit_code: 1",
        "app.py",
        "KeyError: 'total'",
        "cart total",
        "Done",
        "fixed in",
    )
    assert tuple(text for text in known if text in on_branch(repo)) == shared


def test_raising_the_setting_does_not_share_earlier_work(repo):
    run = Run(repo)
    for level, word in (("none", "alpha"), ("metadata", "beta"), ("excerpts", "gamma")):
        repo.run("config", "share", level)
        run.fix(f"Also the {word} part", f"{word}.py")
    repo.push()
    text = repo.file(repo.json("episode", "list")[0]["path"]).decode()
    assert [word in text for word in ("alpha", "beta.py", "beta part", "gamma part")] == [
        *(False, True, False, True)
    ]
