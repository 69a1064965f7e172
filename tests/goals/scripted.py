"""An agent that plays shell scripts, one for each time that it is run."""

from tests.support import script

PLAN = """\
1. Write one
   verify: test -f one
2. Write two
   verify: grep -q good two
3. Write three
   verify: test -f three
"""
GOOD = ("touch one", "echo good > two", "touch three")


class Scripted:
    def __init__(self, world):
        self.folder = world.root / "agent"
        body = f"""
            cd {self.folder} && turn=$(ls prompt-* 2>/dev/null | wc -l) && turn=$((turn))
            cat > prompt-$turn && cd - >/dev/null
            [ ! -f {self.folder}/turn-$turn ] || . {self.folder}/turn-$turn
        """
        self.command = str(script(self.folder / "robot", body))

    def plays(self, *turns):
        for number, turn in enumerate(turns, len(self.prompts)):
            (self.folder / f"turn-{number}").write_text(turn)

    @property
    def prompts(self):
        count = len([*self.folder.glob("prompt-*")])
        return [(self.folder / f"prompt-{number}").read_text() for number in range(count)]

    def hangs(self, before=""):
        """A turn that notes its process, and then never ends."""
        return f"{before}\necho $$ > {self.folder}/pid\nsleep 600"

    def is_hanging(self):
        file = self.folder / "pid"
        return file.exists() and int(file.read_text() or 0)


def says(text):
    return f"cat <<'END'\n{text}\nEND"


def goal_in(repo, *options, plan=PLAN, env=None):
    written = ("--plan", "-") if plan else ()
    return repo.json("goal", "create", "Count", *written, *options, stdin=plan, env=env)["id"]


def results(goal):
    return [attempt["result"] for attempt in goal["attempts"]]
