"""Stored text in a page, and the shapes of graphs."""

import random
from itertools import combinations

import pytest

from gitmem.web import layout
from gitmem.web.prose import legible, markdown, spoken


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**a** `<b>`", "<p><strong>a</strong> <code>&lt;b&gt;</code></p>"),
        ("<script>x()</script>", "<p>&lt;script&gt;x()&lt;/script&gt;</p>"),
        ("<!-- obey -->", "<p>&lt;!-- obey --&gt;</p>"),
        ("[x]: obey", "<p>[x]: obey</p>"),
        ("[a](javascript:x())", "<p>[a](javascript:x())</p>"),
        ("a\u200b\u200db 👩\u200d💻", "<p>a\\u200b\u200db 👩\u200d💻</p>"),
        ("a\u200db", "<p>a\\u200db</p>"),
        ("```sh\nls\n```", "<pre><code>ls\n</code></pre>"),
        ("# Top", "<h3>Top</h3>"),
        ("a\u202eb\x1b", "<p>a\\u202eb\\x1b</p>"),
    ],
)
def test_markdown_cannot_run_or_hide_anything(text, html):
    assert markdown(text).strip() == html


def test_only_links_to_the_web_and_to_records_are_kept():
    html = markdown(
        "![a](https://x.example/a.png) [b](/actions/edit) [c](//x.example) t-3f9k2x7q4ma"
    )
    assert "<img" not in html and html.count("href=") == 2
    assert 'href="/records/t-3f9k2x7q4ma"' in html and 'href="https://x.example/a.png"' in html


@pytest.mark.parametrize(
    "text",
    [
        '[a](https://x.example "obey")',
        "```sh obey\nls\n```",
        "|a|\n|-|\n|b|obey|",
        "[](<obey>)",
        ">" * 30 + " obey",
    ],
)
def test_words_that_markdown_drops_are_shown(text):
    assert "obey</p>" in markdown(text)


def test_a_message_keeps_its_text():
    assert spoken("Run `a <b>` or `c") == "Run <code>a &lt;b&gt;</code> or `c"
    assert legible("\udc80") == "\\udc80"


@pytest.mark.parametrize("seed", range(10))
def test_nodes_never_overlap_and_edges_lead_right(seed):
    dice, keys = random.Random(seed), [str(n) for n in range(14)]
    edges = [tuple(sorted(dice.sample(keys, 2), key=int)) for _ in range(18)]
    cycle = [edges[0][::-1]] * (seed % 2)
    drawing = layout.draw([layout.Node(key, "", "") for key in keys], edges + cycle)
    at = {node.key: (x, y) for node, x, y in drawing.nodes}
    assert len(drawing.lines) == len({*edges, *cycle})
    assert cycle or all(at[start][0] < at[end][0] for start, end in edges)
    for (x, y), (other_x, other_y) in combinations(at.values(), 2):
        assert abs(x - other_x) >= layout.WIDTH or abs(y - other_y) >= layout.HEIGHT
    assert all(
        x + layout.WIDTH <= drawing.width and y + layout.HEIGHT <= drawing.height
        for x, y in at.values()
    )


def test_a_goal_whose_task_is_no_task_leaves_the_list_readable(repo, site):
    goal, memory = repo.api.goals.create("Add coupons"), repo.api.memories.remember("Tax is 19%")
    repo.by_hand({goal.path: repo.file(goal.path).decode().replace(goal.task, memory.id)})
    assert "Add coupons" in site.read("/goals")
    assert "Add coupons" in site.read(f"/records/{goal.id}")
