import pytest

from tests.events import Run, view


@pytest.mark.parametrize(
    ("prompt", "episodes"),
    [
        ("New task: cart badges", 2),
        ("OK, let's move on. What about logging?", 2),
        ("Write installation docs for the README", 2),
        ("Upgrade the Docker base image to Debian 13", 2),
        ("The Docker image is too big, shrink the base layer", 2),
        ("Why is the nightly backup cron job slow?", 2),
        ("Add dark mode to the settings page and make it the default", 2),
        ("Looks good, add type hints and a docstring", 1),
        ("Use a regex rather than a loop", 1),
        ("Unrelated files were changed, revert those", 1),
        ("Squash the commits and rebase onto main", 1),
        ("Anything left?", 1),
        ("Now add a test for it", 1),
        ("Also handle negative quantities", 1),
        ("Commit and push the changes please", 1),
        ("The totals are rounded wrongly for yen", 1),
        ("Why did you pick integer arithmetic?", 1),
        ("yes", 1),
    ],
)
@pytest.mark.slow
def test_only_a_clear_switch_starts_an_episode(repo, prompt, episodes):
    Run(repo).fix("Fix the cart total.").prompt(prompt).stop()
    assert len(repo.json("episode", "list")) == episodes


def test_an_answer_or_an_interruption_does_not(repo):
    run = Run(repo).prompt().shell("ls").stop("Which database should I use?")
    run.prompt("Postgres with connection pooling").shell("ls").prompt(
        "Prefer asyncpg drivers"
    ).stop()
    assert len(repo.json("episode", "list")) == 1


def test_failed_evidence_closes_the_work_and_a_retry_follows_it(repo):
    task = repo.task("Cart total")
    run = Run(repo).prompt("Fix the cart total.").shell("pytest", 1).stop()
    run.fix("Try again.")
    second, first = repo.json("episode", "list")
    assert (first["outcome"], first["status"], first["task"]) == ("failed", "closed", task)
    assert (second["outcome"], second["follows"], second["task"]) == (
        "succeeded",
        first["id"],
        task,
    )
    own = repo.json("trace", "list", "--episode", second["id"])
    assert [own[0]["id"], own[-1]["id"], len(own)] == [
        second[name] for name in ("first_trace", "last_trace", "traces")
    ]
    assert view(repo, "prompts", "episode") == [(first["id"],), (second["id"],)]
    assert repo.ids("episode", "list", "--outcome", "failed", "--task", task) == [first["id"]]


def test_dropped_work_is_abandoned(repo):
    Run(repo).prompt().write().stop().prompt("Never mind, update the licence year").stop()
    assert [episode["outcome"] for episode in repo.json("episode", "list")] == [
        "unknown",
        "abandoned",
    ]
