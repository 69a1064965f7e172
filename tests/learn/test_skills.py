import pytest
import yaml

from tests.learn.scenes import learn, session
from tests.support import actor, settle

CLAUDE, OTHERS = ".claude/skills/ship/SKILL.md", ".agents/skills/ship/SKILL.md"


@pytest.fixture
def ship(repo):
    return repo.json("skill", "create", "ship", "-d", "To release: tag it", "--step", "Tag it")


def migrate(repo, number, result=0):
    run = (
        session(repo, f"{repo.path.name}-{number}", f"Add column {number}.")
        .shell("ls")
        .write("models.py")
    )
    run.write(f"test_{number}.py").shell(f"alembic revision --autogenerate -m 'column {number}'")
    if number == 1:
        run.shell("alembic upgrade head", 1, "error: no database shop!").shell(
            "createdb shop"
        ).write("models.py")
    learn(run.shell("alembic upgrade head").shell("pytest -q", result, "E   OSError: x" * result))


def use(repo, name, code, load=lambda run: run.tool("Skill", {"skill": "ship"})):
    learn(load(session(repo, name, "Release it.")).shell(f"pytest {name}.py", code))
    return repo.json("skill", "show", "ship")["status"]


def test_everyday_checks_in_a_row_are_no_skill(repo):
    for number in range(3):
        run = session(repo, f"run-{number}").write().shell("pnpm install").shell("gofmt -w .")
        learn(run.shell("mise run fmt && mise run lint").shell("go build").shell("mise run test"))
    assert {each["outcome"] for each in repo.json("episode", "list")} == {"succeeded"}
    assert repo.json("skill", "list") == []


@pytest.mark.slow
def test_a_workflow_that_succeeds_three_times_becomes_one_draft(pair):
    a, b = pair
    for number in range(3):
        migrate(a, number, result=number == 2)
    assert a.json("skill", "list") == []
    migrate(a, 3)
    settle(a, b)
    assert b.json("skill", "list") == []
    a.run("skill", "share", "alembic-revision")
    settle(a, b)
    assert b.json("conflicts") == [] and b.json("skill", "install", "alembic-revision")
    (skill,) = b.json("skill", "list")
    assert (skill["name"], skill["status"], len(skill["sources"])) == (
        "alembic-revision",
        "draft",
        3,
    )
    _, header, body = b.file("skills/alembic-revision/SKILL.md").decode().split("---\n")
    assert yaml.safe_load(header)["description"].startswith("Use when changing models.py or")
    assert [row for row in body.splitlines() if row.startswith(("#", "1", "2", "3", "4", "5"))] == [
        "## When to use it",
        "## Steps",
        "1. Edit models.py.",
        "2. Run `alembic revision`, "
        "for example as `alembic revision --autogenerate -m 'column 3'`.",
        "3. Run `alembic upgrade head`.",
        "4. Run `pytest -q`.",
        *("## Verification", "## Pitfalls", "## Provenance"),
    ]
    assert "no database shop" in body and all(name in body for name in skill["sources"])
    assert b.ids("recall", "how to add a column to models.py", "--kind", "skill") == [skill["id"]]
    assert len(b.json("why", skill["id"])["episodes"]) == 3
    b.run("skill", "retire", "alembic-revision")
    migrate(b, 4)
    assert b.ids("skill", "list", "--all") == [skill["id"]]
    assert b.json("recall", "alembic revision", "--kind", "skill") == []


def test_editing_testing_and_committing_is_no_workflow(repo):
    for number in range(3):
        learn(session(repo, f"run-{number}").write().shell("pytest").shell("git commit -am x"))
    assert (
        repo.json("skill", "list") == repo.json("observation", "list", "--type", "workflow") == []
    )


@pytest.mark.slow
def test_each_use_is_settled_against_its_outcome(repo, ship):
    ways = [
        lambda run: run.read(CLAUDE),
        lambda run: run.shell(f"sed -n 1,200p {OTHERS}"),
        lambda run: run.prompt("/ship now, and /unknown $word"),
    ]
    assert [use(repo, f"good{n}", 0, way) for n, way in enumerate(ways)] == [
        "active",
        "active",
        "proven",
    ]
    assert [use(repo, f"bad{n}", 1) for n in range(3)] == ["proven", "active", "retired"]
    assert {tuple(episode["skills"]) for episode in repo.json("episode", "list")} == {("ship",)}
    assert "3 of 6 uses succeeded" in repo.run("skill", "list", "--all").stdout
    assert repo.json("skill", "promote", "ship")["status"] == "active"
    assert use(repo, "later", 1) == "active"


def test_an_overridden_outcome_settles_it_again(repo, ship):
    assert use(repo, "one", 0) == "active"
    repo.run("outcome", "failed")
    repo.run("jobs", "run")
    assert repo.json("skill", "show", ship["id"][:6])["status"] == "draft"


def test_an_agent_drafts_and_retires_but_does_not_promote(repo, ship):
    assert "Only a user" in repo.refused("skill", "promote", "ship", env=actor("codex"))
    assert repo.json("skill", "retire", "ship", env=actor("codex"))["status"] == "retired"
    repo.refused("skill", "promote", "ship", "--if-version", ship["etag"], code=3)


def test_install_follows_the_skill_and_spares_a_persons_changes(repo, ship):
    assert repo.json("skill", "install") == []
    assert [each["path"] for each in repo.json("skill", "install", "ship")] == [OTHERS, CLAUDE]
    header = yaml.safe_load(repo.read(CLAUDE).split("---\n")[1])
    assert ([*header], header["description"]) == (
        ["name", "description", "metadata"],
        "To release: tag it",
    )
    repo.amend_by_hand(ship["id"], "status: draft", "status: active\nallowed-tools: Bash")
    repo.amend_by_hand(ship["id"], "Tag it", "Sign it")
    repo.write(CLAUDE, repo.read(CLAUDE).replace("\n", "\r\n"))
    assert [each["action"] for each in repo.json("skill", "install")] == ["updated"] * 2
    assert "Sign it" in repo.read(CLAUDE) and "allowed-tools" not in repo.read(CLAUDE)

    repo.write(CLAUDE, repo.read(CLAUDE) + "2. My own step\n")
    assert "still installed" in repo.run("skill", "retire", "ship").stderr
    assert "retired skill ship" in repo.run("status").stdout
    assert "changed by hand" in repo.refused("skill", "install") and repo.read(OTHERS)
    repo.run("skill", "install", "--force")
    assert [*repo.path.glob(".*/skills/*")] == []


def test_install_removes_a_skill_that_was_deleted(repo, ship):
    repo.run("skill", "install", "ship")
    repo.run("revert", ship["id"])
    assert [each["action"] for each in repo.json("skill", "install")] == ["removed"] * 2


def test_install_refuses_a_command_that_would_run_and_a_link_out(world, repo, ship):
    repo.run("skill", "create", "risky", "-d", "Any time", "--body", "State: !`git push`")
    assert "runs when an agent loads it" in repo.refused("skill", "install", "risky")
    repo.run("skill", "create", "spaced", "-d", "Any time", "--body", "State: !` git push`")
    assert "runs when an agent loads it" in repo.refused("skill", "install", "spaced")
    (repo.path / ".claude").symlink_to(world.root)
    assert "through a link" in repo.refused("skill", "install", "ship")
    assert [e["path"] for e in repo.json("skill", "install", "ship", "--agent", "codex")] == [
        OTHERS
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_skill_file_is_read_however_it_was_saved(repo, encoding):
    text = "---\r\nname: café\r\ndescription: no\r\nversion: 1.0.2\r\n---\r\n\r\nBrew — slowly\r\n"
    file = repo.write("mine/SKILL.md", text.encode(encoding))
    assert "Try caf." in repo.refused("skill", "create", "--file", file)
    made = repo.json("skill", "create", "coffee", "--file", file.parent)
    assert (made["description"], made["text"]) == ("no", "Brew — slowly")
    assert "There is a skill" in repo.refused("skill", "create", "coffee", "--file", file)
    assert "No skill is named" in repo.refused("skill", "show", "tea")


@pytest.mark.slow
def test_a_skill_is_a_record_like_any_other(pair):
    a, b = pair
    made = a.json("skill", "create", "ship", "-d", "To release", "--body", "One\n\nTwo\n\nThree")
    a.by_hand({"skills/ship/notes.md": "x", "skills/bad/SKILL.md": "No header"})
    assert [problem.path for problem in a.api.problems()] == ["skills/bad/SKILL.md"]
    a.api.edit(a.api.problems()[0].id, b"---\ndescription: Mended\nversion: 1.0.2\n---\nText")
    settle(a, b)
    a.api.edit(made["id"], a.file(made["path"]).replace(b"Three", b"The third and the last step"))
    b.run("skill", "promote", "ship")
    settle(a, b)
    merged = a.json("skill", "show", "ship")
    assert (merged["status"], merged["text"][-9:], merged["conflicts"]) == (
        "active",
        "last step",
        [],
    )
    a.run("skill", "retire", "ship")
    a.run("revert", made["id"])
    assert [(s["name"], s["status"]) for s in a.json("skill", "list")] == [
        ("bad", "draft"),
        ("ship", "active"),
    ]
    a.run("purge", "--yes", made["id"])
    assert b"The third and" not in a.every_object() and len(a.json("skill", "list")) == 1


def test_an_unreviewed_skill_is_not_installed(repo):
    repo.run("config", "review", "agents")
    agent = {"env": actor("codex")}
    made = repo.json("skill", "create", "ship", "-d", "To release", "--step", "Tag it", **agent)
    assert "only proposed" in repo.refused("skill", "install", "ship", **agent)
    assert "1. Tag it" in repo.run("review", "show", made["proposal"]).stdout
    repo.run("review", "accept")
    assert [event.op for event in repo.api.events(made["id"])] == ["skill.create", "review.accept"]
    assert len(repo.json("skill", "install", "ship")) == 2
