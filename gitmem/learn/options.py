"""The learner's settings. They are in local git config only, so that no branch can set them."""

from contextlib import suppress
from typing import Self

from gitmem.frozen import frozen
from gitmem.git.config import Config
from gitmem.text import times

AUTO_KEY = "gitmem.learn"
RULES_KEY = "gitmem.learnrules"
NOTES_KEY = "gitmem.learnnotes"
AGENT_KEY = "gitmem.learnagent"
URL_KEY = "gitmem.learnurl"
MODEL_KEY = "gitmem.learnmodel"
BUDGET_KEY = "gitmem.learnbudget"
TIMEOUT_KEY = "gitmem.learntimeout"
DEFAULT_BUDGET = 20
DEFAULT_TIMEOUT = "2m"


@frozen
class Options:
    """The `learn.*` settings of this clone."""

    is_automatic: bool
    with_rules: bool
    with_notes: bool  # whether the working agent is asked for notes
    agent: str
    url: str
    model: str
    budget: int  # calls of the model in a day
    timeout: int  # seconds

    @classmethod
    def read(cls, config: Config) -> Self:
        """Read the settings. One that is missing or malformed has its default."""
        budget = config.get(BUDGET_KEY)
        timeout = times.seconds_in(DEFAULT_TIMEOUT)
        with suppress(ValueError):
            timeout = times.seconds_in(config.get(TIMEOUT_KEY))
        return cls(
            is_automatic=config.flag(AUTO_KEY) or not config.get(AUTO_KEY),
            with_rules=config.flag(RULES_KEY) or not config.get(RULES_KEY),
            with_notes=config.flag(NOTES_KEY) or not config.get(NOTES_KEY),
            agent=config.get(AGENT_KEY).strip(),
            url=config.get(URL_KEY).strip(),
            model=config.get(MODEL_KEY).strip(),
            budget=int(budget) if budget.isdecimal() else DEFAULT_BUDGET,
            timeout=timeout,
        )

    @property
    def has_model(self) -> bool:
        return bool(self.agent or self.url)
