"""gitmem beside Backlog.md, on the same tasks: written as its files, and imported from those."""

import random

from tests.benchmarks.speed.bench import GITMEM, new_project
from tests.benchmarks.speed.wording import paragraph, sentence, topic_of

# With its checks of other branches and remotes off, which is its quickest.
_CONFIG = """\
project_name: "bench"
default_status: "To Do"
statuses: ["To Do", "In Progress", "Done"]
task_prefix: "task"
remote_operations: false
check_active_branches: false
auto_commit: false
"""
_TASK = """\
---
id: TASK-{number}
title: {title}
status: {status}
assignee: []
created_date: '2026-03-01 09:30'
labels: []
dependencies: [{after}]
priority: {priority}
---

## Description

<!-- SECTION:DESCRIPTION:BEGIN -->
{text}
<!-- SECTION:DESCRIPTION:END -->
"""


def compare(folder, program, size, rounds):
    """For each command: Backlog.md's timing, and gitmem's with the daemon."""
    bench, dice = new_project(folder / "backlog", rounds), random.Random(1)
    (tasks := bench.repo / "backlog/tasks").mkdir(parents=True)
    (bench.repo / "backlog/config.yml").write_text(_CONFIG)
    titles = [sentence(dice, 7) for _ in range(size)]
    for number, title in enumerate(titles, 1):
        fields = {"status": dice.choice(("To Do", "Done")), "text": paragraph(dice, 3)}
        fields["priority"] = dice.choice(("high", "medium", "low"))
        fields["after"] = f"TASK-{dice.randrange(1, number)}" if number % 3 == 0 else ""
        text = _TASK.format(number=number, title=title, **fields)
        (tasks / f"task-{number} - {title[:40].replace(' ', '-')}.md").write_text(text)
    bench.run(GITMEM, "import", "backlog", ".")
    bench.run(GITMEM, "search", "catch up")

    def query(n):
        return " ".join(topic_of(random.Random(n), titles[n], 2))

    pairs = {
        "create": (lambda n: ("task", "create", f"New {n}"),) * 2,
        "show": (lambda n: ("task", "view", n + 1), lambda n: ("show", f"TASK-{n + 1}")),
        "ready": (
            lambda n: ("task", "list", "--ready", "--limit", 50),
            lambda n: ("task", "ready"),
        ),
        "search": (lambda n: ("search", query(n), "--limit", 20), lambda n: ("search", query(n))),
    }
    bench.use_daemon(True)
    try:
        for name, (theirs, ours) in pairs.items():
            slow = bench.timing(lambda n, f=theirs: bench.seconds(program, *f(n), "--plain"), 3)
            yield name, slow, bench.timing(lambda n, f=ours: bench.seconds(GITMEM, *f(n)))
    finally:
        bench.use_daemon(False)
