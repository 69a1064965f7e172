"""For each page, the store that its examples take for granted.

A function has its page's name. It gives the page's ids their records, and may act between commands.
"""

import keyword

import gitmem
from tests.docs import scenes
from tests.support import actor

PLAN = "1. Take notes\n   file: notes.txt\n"
SHOP = """\
class Cart:
    def total(self):
        return sum(self.prices)
"""


def of(page):
    """The function for a page, or None if the page starts from nothing."""
    return globals().get(page.replace("-", "_") + "_" * keyword.iskeyword(page))


def started(reader):
    reader.clone.api.init()
    return reader.clone.api


def with_task(reader):
    store = started(reader)
    reader.known["t-3f9"] = store.tasks.create("Add discounts").id
    return store


def with_memory(reader, name, text="Prices are integer cents"):
    store = started(reader)
    reader.known[name] = store.memories.remember(text).id
    return store


def printed_before(reader, start, name):
    """The page's id `name` is that of the record which the command before `start` printed."""
    kind = name.partition("-")[0]
    reader.before(start, lambda _: reader.known.update({name: reader.last_id(kind)}))


def with_turn(reader):
    reader.clone.api.init(agents=["claude-code"])
    scenes.an_agent_rounds_the_discount(reader)


def proposed(reader, *texts):
    """An agent's proposal of these facts, as `rv-7k2`. Returns their ids."""
    made = [reader.clone.json("remember", text, env=actor("codex", texts[0])) for text in texts]
    reader.known["rv-7k2"] = reader.clone.api.reviews.get(made[0]["id"]).id
    return [memory["id"] for memory in made]


def README(reader):
    def work(_):
        reader.clone.write("cart.py", scenes.CART + scenes.DISCOUNT + "\n" * 5 + "TAX = 20\n")

    reader.skipped += ["python3 -m venv", "pipx", "tests/run", "gitmem serve"]
    printed_before(reader, "gitmem task claim", "t-3f9")
    reader.before("gitmem rewind", scenes.an_agent_tidies_up)
    reader.before("git commit", work)


def browser_and_terminal(reader):
    reader.known["t-3f9k"] = started(reader).tasks.create("Add discounts").id


def ci(reader):
    started(reader)


def context(reader):
    store = with_memory(reader, "m-e41")
    reader.known["in-b7a"] = store.context.build("Are prices integer cents?").id
    reader.known["n-16n"] = store.curated.add("soul", "Be brief").id


def goals(reader):
    started(reader)
    reader.clone.write("plan.md", PLAN)
    printed_before(reader, "gitmem goal run", "g-7k2")


def handoffs(reader):
    def hand_off(_):
        with gitmem.open(reader.clone.path, actor="agent:codex") as codex:
            reader.known["t-3f9"] = codex.tasks.create("Add the schema").id
            reader.known["h-8c1"] = codex.handoffs.create(reader.known["t-3f9"], "user").id

    def hand_off_and_accept(_):
        hand_off(reader)
        reader.clone.api.handoffs.accept(reader.known["h-8c1"])

    reader.before("gitmem handoff accept", hand_off)
    reader.before("gitmem handoff decline", hand_off)
    reader.before("gitmem handoff back", hand_off_and_accept)
    reader.before("gitmem collab create", lambda _: with_memory(reader, "m-3f9"))
    printed_before(reader, "gitmem collab position", "cb-4d2")


def history(reader):
    store = with_memory(reader, "m-9e2", "The staging door code is tangerine-42")
    reader.before("gitmem purge", lambda _: reader.clone.write("leak.txt", "tangerine-42\n"))
    for size in (12, 13, 14):
        reader.clone.commit("Grow", {"cart.py": "pass\n" * size})
    reader.clone.git("tag", "v1.2")
    store.tasks.create("The wrong ticket")
    reader.known["3437603"] = reader.clone.tip()
    reader.known["t-3f9"] = store.tasks.create("Add discounts").id


def import_(reader):
    started(reader)
    files = {
        ".beads/issues.jsonl": '{"id": "bd-1", "title": "Add discounts", "status": "open"}\n',
        "backlog/tasks/task-1 - Add-coupons.md": "---\nid: TASK-1\ntitle: Add coupons\n---\n",
        "CLAUDE.md": "- Run the tests before you commit.\n",
        "docs/adr/0001-cents.md": "# 1. Use cents\n\nStatus: Accepted\n\nPrices are in cents.\n",
        "notes.jsonl": '{"kind": "memory", "text": "Prices are in cents"}\n',
    }
    reader.skipped.append("bd export")
    reader.clone.commit("Keep notes", files)


def learning(reader):
    with_turn(reader)
    store = with_memory(reader, "m-3f9")
    store.skills.create("alembic-revision", "Use to add a migration", "Run alembic.")
    text = "---\nname: deploy\ndescription: Use to deploy\n---\nRun make deploy.\n"
    reader.clone.write("path/to/SKILL.md", text)


def memories(reader):
    started(reader)
    reader.clone.commit("Migrate", {"db/migrate.py": "def connect():\n    pass\n", "cart.py": SHOP})
    printed_before(reader, 'gitmem remember "We run', "m-9e2")


def privacy(reader):
    with_task(reader)


def recall(reader):
    reader.world.repo("billing")
    with_memory(reader, "m-9e2")


def review(reader):
    def accepting(_):
        (reader.known["m-3f9"],) = proposed(reader, "Prices include shipping")

    def rejecting(_):
        reader.known["m-8c1"] = proposed(reader, "There is no tax service", "Carts expire")[0]

    def editing(_):
        memory = reader.clone.api.get(reader.known["m-3f9"])
        reader.known["memories/3f/m-3f9k2x7q4mz.md"] = memory.path

    reader.before("gitmem review accept", accepting)
    reader.before("gitmem review reject rv-7k2", rejecting)
    reader.before("gitmem checkout", editing)


def sessions(reader):
    reader.known["CURSOR"] = started(reader).watch().cursor
    with_turn(reader)


def storage(reader):
    with_task(reader)


def sync(reader):
    reader.known["t-e497f5adr68"] = started(reader).tasks.create("Add discounts").id


def tasks(reader):
    def decide(_):
        store.tasks.decisions.add(reader.known["t-3f9"], "Store floats")

    def reopen(_):
        store.tasks.update(reader.known["t-8d2"], status="open")

    store = started(reader)
    reader.known["t-a01"] = store.tasks.create("Move to the new schema").id
    reader.known["t-8d2"] = store.tasks.create("Add discounts").id
    reader.clone.write("docs/prices.md", "A discount rounds half up.\n")
    printed_before(reader, 'gitmem task create "Backfill"', "t-3f9")
    reader.before("gitmem task decision add", decide)
    reader.before("gitmem task step update", reopen)


def troubleshooting(reader):
    started(reader)
