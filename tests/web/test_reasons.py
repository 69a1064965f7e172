"""From a search to a file's lines and their reasons, in Chromium."""

import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.events import Run
from tests.support import actor
from tests.web.test_browser import visit

pytestmark = pytest.mark.slow

FILLER = "".join(f"limit_{n} = {n}\n" for n in range(1, 1100))
FLOOR = "total = max(total, 0)  # <img src=x onerror=alert(1)>"


def search(page, words):
    page.locator("#find").fill(words)
    page.locator("#find").press("Enter")


def test_a_file_and_line_lead_to_the_commit_the_prompt_and_the_memory(repo, site, page):
    repo.commit("Add the cart", {"shop/cart.py": f"{FILLER}total = 0\n"})
    Run(repo).prompt("Stop at <b>zero</b>.").edit("shop/cart.py", "total = 0", FLOOR).stop()
    commit = repo.commit("Never go negative")
    repo.api.memories.remember("Refunds are separate", cite=["shop/cart.py:1100"])
    repo.write("shop/cart.py", repo.read("shop/cart.py") + "later = 1\n")
    page.set_viewport_size({"width": 390, "height": 740})
    visit(page, site, "/goals")
    search(page, "cart.py:1100")
    expect(page).to_have_url(f"{site.origin}/file?path=shop%2Fcart.py&line=1100#chosen")
    expect(page.locator("#chosen")).to_be_in_viewport()
    expect(page.locator("#chosen code")).to_have_text(FLOOR)
    for words in ("Never go negative", commit[:7], "claude-code", "Stop at", "Refunds are"):
        expect(page.locator(".chosen .reasons")).to_contain_text(words)
    expect(page.locator("#lines-1101 .reasons")).to_have_text("uncommitted")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.get_by_role("link", name="First").click()
    expect(page.locator("#lines-1")).to_contain_text("limit_1000 ")
    search(page, commit[:8])
    expect(page.locator("h1")).to_have_text("Never go negative")
    page.get_by_role("link", name="shop/cart.py", exact=True).click()
    expect(page.locator("h1")).to_have_text("shop/cart.py")


def test_search_goes_straight_to_whatever_it_names(repo, site):
    files = {"a/cart.py": "def tax():\n    pass\n", "a/same.py": "", "b/same.py": "", "build": ""}
    head = repo.commit("Add files", files)
    Run(repo).fix("Mend the build.")
    task = repo.task()
    step = repo.api.tasks.steps.add(task, "Look").steps[0].id
    entry = repo.api.curated.add("soul", "Be brief").id
    names = [task, *repo.ids("session", "list"), *repo.ids("episode", "list")]
    names += [repo.ids("trace", "list")[0], repo.ids("search", "kind:passage build")[0]]
    repo.api.settings.set("review", "agents")
    proposal = repo.json("remember", "Use tabs", env=actor("codex"))["proposal"]
    point = repo.json("rewind")[0]
    for query, there in {
        point["id"]: f"/records/{point['session']}?at={point['id']}#{point['id']}",
        **{name: f"/records/{name}" for name in names},
        proposal: f"/reviews/{proposal}",
        step: f"/records/{task}#steps-{step}",
        repo.api.events(task)[0].id: f"/records/{task}",
        entry: f"/why?subject={entry}",
        "HEAD": f"/why?subject={head}",
        "./a/cart.py": "/file?path=a%2Fcart.py",
        f"{repo.path}/a/cart.py:2:5": "/file?path=a%2Fcart.py&line=2#chosen",
        "cart.py::tax": "/why?subject=a%2Fcart.py%3A%3Atax",
    }.items():
        assert site.ask(f"/search?q={quote(query)}").headers["Location"] == there, query
    assert len(re.findall(r"same\.py&amp;line=3", site.read("/search?q=same.py:3"))) == 2
    listed = site.read("/search?q=build")
    assert "/file?path=build" in listed and "Mend the" in listed
    assert "no line 9" in site.read("/file?path=a/cart.py&line=9")
    assert site.ask("/file?path=a/cart.py&line=x").status == 400


def test_only_the_repositorys_own_files_are_served(repo, site):
    secret = "not-for-the-page"
    outside = repo.write("../outside/note.txt", secret)
    (repo.path / "link.txt").symlink_to(outside)
    (repo.path / "folder").symlink_to(outside.parent)
    (repo.path / "settings").symlink_to(".env")
    repo.commit("Add", {".gitignore": "*.log\n", ".env": secret, "hr/pay.csv": secret})
    repo.write("debug.log", secret)
    repo.write(".git/note", secret)
    repo.api.settings.set("capture.exclude", "hr")
    hidden = ("../outside/note.txt", str(outside), "link.txt", "folder/note.txt", "settings")
    for path in (*hidden, ".env", "hr/pay.csv", "debug.log", ".git/note", "hr", "*", ""):
        assert site.ask(f"/file?path={quote(path)}").status == 404, path
        for start in ("/file?path", "/why?subject", "/search?q"):
            answer = site.ask(f"{start}={quote(path)}")
            assert answer.status in (200, 400, 404) and secret not in answer.text, (start, path)


def test_search_covers_personal_and_private_memories_and_past_work(repo, site, page):
    repo.api.memories.remember("Walrus operators are fine by me", personal=True)
    Run(repo, "rule").prompt("From now on, never use the walrus host for deploys.").stop().end()
    repo.api.jobs.run()
    (private,) = [each.id for each in repo.api.memories.list() if each.private]
    Run(repo).prompt("Why does the walrus import fail on the old interpreter?").stop()
    visit(page, site, "/search?q=walrus")
    rows = page.locator("#results li")
    expect(rows.filter(has_text="operators")).to_contain_text("personal")
    expect(rows.filter(has=page.locator(f"[href$={private}]"))).to_contain_text("private")
    expect(rows.filter(has_text="old interpreter").last).to_contain_text("passage")


def test_pages_of_results_over_both_stores_lose_and_repeat_nothing(repo, monkeypatch):
    monkeypatch.setattr("gitmem.views.browse.SIZE", 2)
    made = [repo.task(f"Walrus {n}") for n in range(4)]
    made.append(repo.api.memories.remember("Walrus operators are fine", personal=True).id)
    pages = [repo.api.browse.search("walrus", page=n)[0] for n in (1, 2, 3)]
    assert sorted(hit.record.id for each in pages for hit in each.items) == sorted(made)


def test_a_memory_shows_its_commit_without_a_checkpoint(repo, site):
    memory = repo.api.memories.remember("Lines are numbered", cite=["app.py:1"]).id
    assert not repo.api.checkpoints.list()
    assert repo.git("log", "-1", "--format=%s") in site.read(f"/records/{memory}")


def test_an_edit_to_cited_code_changes_the_pulse_only_of_pages_that_show_code(repo, site):
    def pulse_of(address):
        return re.search('data-pulse="([^"]*)"', site.read(address))[1]

    memory = repo.api.memories.remember("It has twenty lines", cite=["app.py"]).id
    showing = ("/", "/memories", f"/records/{memory}", "/file?path=app.py")
    before = site.read("/pulse?code=1")
    assert {*map(pulse_of, showing)} == {before}
    plain = pulse_of("/jobs")
    repo.write("app.py", "edited\n")
    assert site.read("/pulse?code=1") != before and site.read("/pulse") == plain
