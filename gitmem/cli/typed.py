"""A command line as it was typed, read without running or converting anything.

Help, suggestions and completion all start here, since each has to make sense of a line that
click would refuse.
"""

from collections.abc import Sequence

import click

from gitmem.cli.groups import Implying

HELP_FLAGS = ["-h", "--help"]


class Typed:
    def __init__(self, root: click.Context, words: Sequence[str]) -> None:
        self.ctx = root  # of the innermost command that was named
        self.path: list[str] = []
        self.stray: str | None = None  # it stands where a command should, and is none
        self.values: list[tuple[click.Parameter, str]] = []  # of options, at every level
        self.arguments: list[str] = []
        self.unknown: list[str] = []  # those of them that start like an option
        self.waiting: click.Option | None = None  # for its value
        self.options_ended = False
        self.rest = list(words)  # all that follows the innermost command's name
        self._all, self._options = list(words), list[str]()
        self._help = ""
        for at, word in enumerate(words):
            if not self._took_option(word) and not self._took_argument(word, at):
                break

    @property
    def command(self) -> click.Command:
        return self.ctx.command

    @property
    def takes_free_text(self) -> bool:
        return self.ctx.ignore_unknown_options

    @property
    def wants_help(self) -> bool:
        return self._help == "--help" or (bool(self._help) and not self._is_question())

    def options(self) -> dict[str, click.Option]:
        found = (p for p in self.command.get_params(self.ctx) if isinstance(p, click.Option))
        return {flag: option for option in found for flag in (*option.opts, *option.secondary_opts)}

    def argument_at(self, place: int) -> click.Argument | None:
        for parameter in self.command.params:
            if isinstance(parameter, click.Argument):
                if parameter.nargs < 0 or place < parameter.nargs:
                    return parameter
                place -= parameter.nargs
        return None

    def value_of(self, name: str) -> str | None:
        return next((v for p, v in reversed(self.values) if p.name == name), None)

    def given(self, parameter: click.Parameter) -> list[str]:
        placed = ((self.argument_at(place), word) for place, word in enumerate(self.arguments))
        return [word for owner, word in (*self.values, *placed) if owner is parameter]

    def for_click(self) -> list[str]:
        """With free text after a `--`, or click would find -m and -h among its letters."""
        if not self.takes_free_text or self.waiting:
            return self._all
        head = self._all[: len(self._all) - len(self.rest)]
        return [*head, *self._options, "--", *self.arguments]

    def takes_as_value(self, word: str) -> bool:
        """An option whose value may be left out does not take the next option for it."""
        is_optional = self.waiting and isinstance(self.waiting.flag_value, str)
        return bool(self.waiting) and not (is_optional and word.startswith("-") and word != "-")

    def _took_option(self, word: str) -> bool:
        self.waiting = self.waiting if self.takes_as_value(word) else None
        if self.waiting:
            self.values.append((self.waiting, word))
            self.waiting = None
        elif self.options_ended or not word.startswith("-"):
            return False
        elif word == "--":
            self.options_ended = True
            return True
        elif word in HELP_FLAGS:
            self._help = min(self._help or word, word)
            return word == "--help" or not self._takes_many_words()
        else:
            flag, equals, value = word.partition("=")
            if not word.startswith("--"):
                flag, equals, value = word[:2], word[2:3], word[2:]
            option = self.options().get(flag)
            if not option or (flag == "-h" and equals):
                return False
            if option.is_flag or equals:
                self.values.append((option, value))
            else:
                self.waiting = option
        self._options.append(word)
        return True

    def _took_argument(self, word: str, at: int) -> bool:
        """False where nothing after it can be understood."""
        is_dashed = word.startswith("-") and word != "-" and not self.options_ended
        if isinstance(group := self.command, click.Group):
            if isinstance(group, Implying) and (name := group.implied(self._all[at:])):
                self._enter(name, group.commands[name], at)
                return self._took_option(word) or self._took_argument(word, at)
            if not is_dashed and (inner := group.get_command(self.ctx, word)):
                self._enter(word, inner, at + 1)
                return True
            if not is_dashed:
                self.stray, self.rest = word, self._all[at + 1 :]
                return False
        self.arguments.append(word)
        self.unknown += [word] * is_dashed
        return not isinstance(group, click.Group)

    def _enter(self, name: str, command: click.Command, at: int) -> None:
        self.ctx = click.Context(command, self.ctx, name, **command.context_settings)
        self.path.append(name)
        self.rest, self._options, self.options_ended = self._all[at:], [], False

    def _takes_many_words(self) -> bool:
        return self.takes_free_text and any(p.nargs < 0 for p in self.command.params)

    def _is_question(self) -> bool:
        """As in `gitmem recall what does du -h print`."""
        return self._takes_many_words() and len(self.arguments) > 1
