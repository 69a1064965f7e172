"""Reviews, conflicts and feedback in Chromium: nothing moves, and all can be undone."""

import json

import pytest
from playwright.sync_api import expect

from tests.support import actor, settle
from tests.web.serving import served
from tests.web.test_browser import press, visit

pytestmark = pytest.mark.slow

FACTS = ("Refunds are instant", "Orders are immutable", "Receipts go out by mail")


def propose(repo, texts=FACTS):
    repo.api.settings.set("review", "agents")
    made = [repo.json("remember", text, env=actor("codex", "run")) for text in texts]
    return made[0]["proposal"]


def card(page, text):
    return page.locator(".decision", has_text=text)


def click_twice_slowly(page, button, between):
    """Click a button, and the same spot again once `between` has seen the page change."""
    button.scroll_into_view_if_needed()
    box = button.bounding_box()
    spot = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.click(*spot)
    between()
    page.mouse.click(*spot)


def test_one_change_is_rejected_with_a_reason_and_nothing_moves(repo, site, page):
    proposal = propose(repo)
    visit(page, site, f"/reviews/{proposal}")
    first, second, third = (card(page, text) for text in FACTS)
    second.get_by_role("textbox").fill("They can be amended")
    place = second.bounding_box()
    click_twice_slowly(
        page,
        first.get_by_role("button", name="Reject"),
        lambda: expect(page.locator("#past-decisions li")).to_have_count(1),
    )
    assert second.bounding_box() == place
    press(second, "Reject")
    press(third, "Accept")  # at once, without waiting for the one before
    expect(page.locator("h1")).to_have_text("This proposal is decided")
    assert [(d.verdict, d.reason) for d in repo.api.reviews.decisions()] == [
        ("accepted", ""),
        ("rejected", "They can be amended"),
        ("rejected", ""),
    ]

    visit(page, site, "/reviews")
    row = page.locator("#past-decisions li", has_text=FACTS[1])
    expect(row).to_contain_text("They can be amended")
    press(row, "Undo")
    expect(page.locator(".claim")).to_have_text([FACTS[1]])


def test_an_acceptance_is_undone_on_its_card(repo, site, page):
    visit(page, site, f"/reviews/{propose(repo, FACTS[:2])}")
    first = card(page, FACTS[0])
    press(first, "Accept")
    press(first, "Undo")
    expect(page.locator("#past-decisions")).to_contain_text("undone")
    assert repo.api.memories.list(all=True) == []
    press(first, "Reject")
    expect(first).to_contain_text("Rejected.")
    press(page.locator("#past-decisions li", has_text="rejected"), "Undo")
    expect(page.locator(".outcome")).to_have_count(0)


def test_a_poll_does_not_overtake_the_refresh_after_a_decision(repo, site, page):
    proposal = propose(repo)
    visit(page, site, f"/reviews/{proposal}")
    held = []
    page.route(
        f"**/reviews/{proposal}", lambda route: route.continue_() if held else held.append(route)
    )
    with page.expect_request(f"**/reviews/{proposal}"):
        press(card(page, FACTS[0]), "Accept")
    for _ in range(2):  # a whole poll, with any refresh that it makes, ends before the next begins
        page.wait_for_event("request", lambda request: "/pulse" in request.url)
    held[0].continue_()
    press(card(page, FACTS[1]), "Accept")
    expect(page.locator("#past-decisions li")).to_have_count(2)
    expect(page.locator("#banner")).to_be_hidden()


def test_the_list_counts_the_changes_that_the_page_shows(repo, site, page):
    old = repo.api.memories.remember("Tax is 19%").id
    repo.api.settings.set("review", "agents")
    repo.run("memory", "correct", old, "Tax is 21%", env=actor("codex", "run"))
    visit(page, site, "/reviews")
    expect(page.locator("#proposals .badge")).to_have_text("1 change")
    page.locator("a.item").click()
    expect(page.locator(".decision")).to_have_count(1)


def test_conflicts_name_their_authors_take_a_third_value_and_are_undone(world, page):
    ada, bob = world.clones("ada", "bob")
    tasks = [ada.task(title) for title in ("One", "Two")]
    ada.api.tasks.steps.add(tasks[0], "Test it", verify="make test")
    settle(ada, bob)
    for clone, name in ((ada, "Ada"), (bob, "Bob")):
        clone.git("config", "user.name", name)
        clone.api.tasks.update(tasks[1], title=f"Title of {name}", next_action=f"Ask {name}")
        source = clone.api.source(tasks[0]).data
        clone.api.edit(tasks[0], source.replace(b"make test", f"make {name}".encode()))
        clone.api.memories.remember(f"The owner is {name}", key="owner")
    settle(ada, bob)
    with served(ada) as site:
        visit(page, site, "/conflicts")
        expect(page.locator(".decision")).to_have_count(4)
        for name in ("Ada", "Bob"):
            for words in (f"Title of {name}", f"make {name}", f"The owner is {name}"):
                expect(page.locator(".value", has_text=words).locator(".meta")).to_contain_text(
                    name
                )
        assert "{" not in page.locator("main").inner_text()

        first = page.locator(".decision").first
        before = ada.api.conflicts.list()
        click_twice_slowly(
            page,
            first.get_by_role("button", name="Take this"),
            lambda: expect(page.locator("form[aria-busy]")).to_have_count(0),
        )
        expect(first).to_contain_text("Resolved.")
        assert len(ada.api.conflicts.list()) == 3
        press(first, "Undo")
        expect(page.locator(".outcome")).to_have_count(0)
        assert ada.api.conflicts.list() == before
        page.reload()  # its forms may not have the record's new version yet

        for words, value in (("Ask Ada", "Ask both"), ("The owner is Ada", "Nobody owns it")):
            press(card(page, words), "Write another value")
            page.get_by_role("dialog").locator("[name=value]").fill(value)
            press(page.get_by_role("dialog"), "Use this")
            expect(card(page, words)).to_contain_text("Resolved.")
        assert ada.api.get(tasks[1]).next_action == "Ask both"
        assert [memory.text for memory in ada.api.memories.list()] == ["Nobody owns it"]
        press(card(page, "The owner is Ada"), "Undo")
        expect(page.locator(".outcome")).to_have_count(1)
        assert len(ada.api.memories.list()) == 2


def test_a_button_that_comes_under_the_pointer_takes_no_second_click(repo, site, page):
    for field in ("name", "role"):
        repo.api.profile.set(field, "Sam")
    visit(page, site, "/profile")
    click_twice_slowly(
        page,
        page.get_by_role("button", name="Forget").first,
        lambda: page.wait_for_function("() => document.querySelectorAll('#fields li').length < 2"),
    )
    expect(page.get_by_role("button", name="Forget")).to_be_enabled()
    expect(page.locator("form[aria-busy]")).to_have_count(0)
    assert len(repo.api.profile.show().fields) == 1


def test_feedback_is_changed_undone_and_taken_back(repo, site, page):
    def said():
        return [(each.verdict, each.effect) for each in repo.api.feedback.list()]

    memory = repo.api.memories.remember("Prices are integer cents").id
    visit(page, site, f"/records/{repo.json('context', 'prices in cents')['id']}")
    for verdict in ("Harmful", "Helpful"):
        press(page, verdict)
        expect(page.locator("[aria-pressed=true]")).to_have_text([verdict])
    assert said() == [("helpful", "unknown")]
    press(page.locator("#toasts > *").last, "Undo")
    expect(page.locator("[aria-pressed=true]")).to_have_text(["Harmful"])
    visit(page, site, f"/records/{memory}")
    press(page, "Take back")
    expect(page.locator("#feedback")).to_have_count(0)
    assert said() == []


def test_cutting_a_cycle_is_undone(world):
    ada, bob = world.clones("ada", "bob")
    one, two = ada.task("One"), ada.task("Two")
    settle(ada, bob)
    ada.api.tasks.update(one, add_after=[two])
    bob.api.tasks.update(two, add_after=[one])
    settle(ada, bob)
    (cycle,) = ada.api.conflicts.list()
    with served(ada) as site:
        assert "Cut the first link" in site.read("/conflicts")
        undo = json.loads(site.act("conflict.resolve", {"id": cycle.id, "take": "other"}).text)[
            "undo"
        ]
        assert ada.api.conflicts.list() == []
        assert site.act(undo["action"], undo["fields"]).status == 200
    assert ada.api.conflicts.list() == [cycle]
