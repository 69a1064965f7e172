"""The overview, packets, handoffs, checkpoints and statistics, in Chromium."""

from unittest.mock import patch

import pytest
from playwright.sync_api import expect

from gitmem.text import times
from tests.events import Run
from tests.past_work.scenes import CAUSE, fix_dates
from tests.recall.scenes import Listener
from tests.support import OWN_REMOTE, actor, settle
from tests.web.serving import served
from tests.web.test_browser import visit

pytestmark = pytest.mark.slow

PROMPT = "Invoices are a day early again. Fix the dates that the ledger exports."


def test_the_overview_opens_with_where_we_left_off(repo, site, page):
    visit(page, site, "/")
    expect(page.locator("#left-off")).to_contain_text("No agent's work was captured")
    run = Run(repo).prompt("Add coupons to the cart").write("cart.py")
    run.tool("TodoWrite", {"todos": [{"content": "Reject expired codes", "status": "pending"}]})
    run.shell("pytest", 1, "E   KeyError: 'coupon'\n1 failed").stop("Half of it is done.").end()
    first = page.locator("#content > .panel").first
    for words in ("Add coupons", "unfinished", "Reject expired codes", "KeyError", "cart.py"):
        expect(first).to_contain_text(words)
    first.locator(".item").click()
    expect(page.locator(".says.agent")).to_contain_text("Half of it is done.")


def test_the_overview_tells_of_work_from_another_machine(world, page):
    own = world.empty("mine.git", "--bare")
    world.here.run("--global", "config", OWN_REMOTE, own.path)
    laptop, desktop = world.clone("laptop"), world.clone("desktop")
    Run(laptop).prompt("Add coupons to the cart").write("cart.py").stop("Half done.").end()
    settle(laptop, desktop)
    with served(desktop) as site:
        visit(page, site, "/")
        for words in ("Add coupons", "cart.py", f"resume {desktop.api.own_work.waiting()[0].id}"):
            expect(page.locator("#left-off")).to_contain_text(words)
        expect(page.locator("#private")).to_contain_text("to your own remote")


def test_the_overview_says_what_a_sync_would_share_without_the_remote(pair, page):
    repo, _ = pair
    repo.run("sync")
    with served(repo) as site:
        visit(page, site, "/")
        sync, private = page.locator("#the-next-sync"), page.locator("#private")
        expect(sync).to_contain_text("Nothing is waiting to be shared with origin")
        url = repo.git("remote", "get-url", "origin")
        repo.git("remote", "set-url", "origin", f"{url}-unplugged")
        Run(repo).fix("Mend the total for Initech.").end()
        task = repo.task("Ship the coupons")
        repo.api.handoffs.create(task, "codex")
        tip = repo.tip()
        visit(page, site, "/")
        for words in ("Ship the coupons", "takes code along: 1 uncommitted file", "1 session"):
            expect(sync).to_contain_text(words)
        expect(sync).not_to_contain_text("Initech")
        expect(private).to_contain_text("1 episode")
        expect(private).to_contain_text("stay on this machine")
        assert repo.tip() == tip
    foreseen = repo.api.browse.next_sync().shared
    repo.git("remote", "set-url", "origin", url)
    listed = repo.api.preview_sync().branch.records
    assert foreseen == {kind: len(listed[kind]) for kind in foreseen}


def test_a_packet_lists_its_task_and_profile_as_given(repo, site, page):
    repo.api.tasks.claim(repo.task("Ship the coupons"))
    repo.api.profile.set("verbosity", "concise")
    repo.api.curated.add("MEMORY.md", "Deploy from a signed tag.")
    packet = repo.api.context.build()
    assert "Ship the coupons" in packet.text and "concise" in packet.text
    visit(page, site, f"/records/{packet.id}")
    for words in ("Ship the coupons", "concise", "Deploy from a signed tag."):
        expect(page.locator("#shown")).to_contain_text(words)
    expect(page.locator("#left-out")).to_have_count(0)


def test_a_packet_names_an_unreviewed_memory(repo, site, page):
    repo.api.settings.set("review", "agents")
    fact, agent = "Refunds go back to the original payment method.", actor("codex", "run-9")
    proposal = repo.json("remember", fact, env=agent)["proposal"]
    assert "UNREVIEWED" in repo.json("context", "refunds payment method", env=agent)["text"]
    visit(page, site, "/packets")
    expect(page.locator("#packets li")).to_contain_text(fact)
    page.locator("#packets .item").click()
    expect(page.locator("#shown .badge")).to_have_text("unreviewed")
    expect(page.get_by_role("link", name=fact)).to_have_attribute("href", f"/reviews/{proposal}")


def test_a_packet_is_found_by_its_prompt_and_shows_passages_and_files(repo, site, page):
    fix_dates(repo)
    repo.commit("Mend the billing report")
    repo.api.jobs.run()
    Listener(repo, "other").prompt("Rename the mailer").stop()
    Listener(repo, "later").prompt(PROMPT)
    visit(page, site, "/packets")
    page.get_by_role("searchbox", name="Words of the prompt").fill("again")
    page.get_by_role("button", name="Find").click()
    expect(page.locator("#packets .item")).to_have_text([PROMPT])
    page.locator("#packets .item").click()
    expect(page.locator("#from-earlier-work")).to_contain_text(CAUSE)
    expect(page.locator("#where-to-look li").first).to_have_text("dates.py")
    assert "dates.py" not in "".join(file.read_text() for file in repo.state.glob("packets/*"))
    page.get_by_text("See it in the session").click()
    expect(page.locator(".says:target")).to_contain_text(PROMPT)


def test_a_handoff_and_a_commit_list_their_files(pair, page):
    repo, other = pair
    repo.commit("Begin", {"cart.py": "1\n", "old.py": "2\n", "gone.py": "3\n"})
    repo.git("rm", "-q", "old.py")
    repo.commit("Change", {"cart.py": "4\n", "tax.py": "5\n"})
    commit = repo.api.checkpoints.for_commit("HEAD")[0].checkpoint.id
    repo.git("rm", "-q", "gone.py")
    for path in ("cart.py", "new (1).py", "dump.sql"):
        repo.write(path, "changed\n")
    handoff = repo.api.handoffs.create(
        repo.task("Ship"), "codex", note="It is red.", next_action="Mend tax()", exclude=["*.sql"]
    )
    settle(repo, other)
    with served(repo) as site:
        visit(page, site, f"/records/{commit}")
        rows = ["modifiedcart.py", "deletedold.py", "addedtax.py"]
        expect(page.locator("#files li")).to_have_text(rows)
    with served(other) as site:
        visit(page, site, f"/records/{handoff.id}")
        expect(page.locator("#body > *").first).to_contain_text("Mend tax()")
        rows = ["left outdump.sqlexcluded", "modifiedcart.pynot staged", "deletedgone.pystaged"]
        expect(page.locator("#files li")).to_have_text([*rows, "untrackednew (1).py"])
        expect(page.locator("#unpushed-commits li")).to_contain_text(["Begin", "Change"])


def test_statistics_open_on_a_period_with_data_and_count_every_outcome(repo, site, page):
    outcomes = ("succeeded", "failed", "partial", "abandoned", "unknown")
    start = times.later(times.now(), -200 * 86400)
    with patch.object(times, "now", side_effect=(times.later(start, n) for n in range(9999))):
        for outcome in outcomes:
            Run(repo, outcome).prompt("List the files").shell("ls").stop().end()
    for episode, outcome in zip(repo.api.episodes.list(), outcomes, strict=True):
        repo.api.episodes.override(episode.id, outcome)
    visit(page, site, "/stats")
    expect(page.get_by_role("combobox", name="Period")).to_have_value("all")
    expect(page.locator("#outcomes > div")).to_have_text([f"{o.capitalize()}1" for o in outcomes])
    assert page.locator("#by-agent td").all_text_contents()[1:7] == [*"511111"]
    page.get_by_role("combobox", name="Period").select_option("30d")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator(".empty")).to_contain_text("No agent's work in this period")
