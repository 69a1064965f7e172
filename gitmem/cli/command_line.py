"""A command line as it was typed, read without running or converting anything.

Help, suggestions and completion start here, since each must make sense of a line that click would
refuse. click's resilient parsing cannot do this job: it stops at the first unknown option, it
converts values and so reads stdin, and it finds -h and -m among the letters of free text.
"""

from collections.abc import Sequence

import click

from gitmem.cli.groups import DefaultCommandGroup
from gitmem.cli.spellings import as_usual

HELP_FLAGS = ["-h", "--help"]


class CommandLine:
    """The words of a command line, sorted into commands, options and arguments."""

    def __init__(self, root: click.Context, words: Sequence[str]) -> None:
        self.ctx = root  # the context of the innermost command that was named
        self.path: list[str] = []  # the commands' names, such as ["task", "create"]
        self.unknown_command: str | None = None
        self.values: list[tuple[click.Parameter, str]] = []  # the options' values, at every level
        self.arguments: list[str] = []
        self.unknown_options: list[str] = []  # the arguments that start like an option
        self.awaiting_value: click.Option | None = None  # the last option, if it lacks its value
        self.options_ended = False  # true after `--`
        self.rest = list(words)  # all that follows the innermost command's name
        self._words = list(words)
        self._option_words: list[str] = []
        self._help_flag = ""
        for at, word in enumerate(self._words):
            if self._read_option(word):
                continue
            if not self.path:
                self._words[at:] = as_usual(root, self._words[at:])
            if not self._read_argument(self._words[at], at):
                break

    @property
    def command(self) -> click.Command:
        return self.ctx.command

    @property
    def takes_free_text(self) -> bool:
        return self.ctx.ignore_unknown_options

    @property
    def wants_help(self) -> bool:
        """Return whether to show help. The -h of `gitmem recall what does du -h print` is text."""
        if self._help_flag == "-h":
            return not (self._takes_many_words() and len(self.arguments) > 1)
        return self._help_flag == "--help"

    def options(self) -> dict[str, click.Option]:
        """Return the innermost command's options by each of their flags."""
        found = (p for p in self.command.get_params(self.ctx) if isinstance(p, click.Option))
        return {flag: option for option in found for flag in (*option.opts, *option.secondary_opts)}

    def argument_at(self, place: int) -> click.Argument | None:
        """Return the parameter that takes the argument at this position, if any does."""
        for parameter in self.command.params:
            if isinstance(parameter, click.Argument):
                if parameter.nargs < 0 or place < parameter.nargs:
                    return parameter
                place -= parameter.nargs
        return None

    def value_of(self, name: str) -> str | None:
        """Return the last value given for the option with this name."""
        return next((v for p, v in reversed(self.values) if p.name == name), None)

    def all_values(self) -> list[tuple[click.Parameter, str]]:
        """Return each option's value and each argument, with the parameter that it is for."""
        pairs = list(self.values)
        for place, word in enumerate(self.arguments):
            if argument := self.argument_at(place):
                pairs.append((argument, word))
        return pairs

    def for_click(self) -> list[str]:
        """Return the words for click to parse.

        Free text goes after a `--`, or click would find -m and -h among its letters.
        """
        if not self.takes_free_text or self.awaiting_value:
            return self._words
        head = self._words[: len(self._words) - len(self.rest)]
        return [*head, *self._option_words, "--", *self.arguments]

    def takes_as_value(self, word: str) -> bool:
        """Return whether `word` is the value of the option before it.

        An option whose value may be left out does not take the next option for its value.
        """
        if not self.awaiting_value:
            return False
        is_optional = isinstance(self.awaiting_value.flag_value, str)
        return not (is_optional and word.startswith("-") and word != "-")

    def _read_option(self, word: str) -> bool:
        """Note `word` if it is an option or an option's value, and return whether it was."""
        if not self.takes_as_value(word):
            self.awaiting_value = None
        if self.awaiting_value:
            self.values.append((self.awaiting_value, word))
            self.awaiting_value = None
        elif self.options_ended or not word.startswith("-"):
            return False
        elif word == "--":
            self.options_ended = True
            return True
        elif word in HELP_FLAGS:
            if self._help_flag != "--help":
                self._help_flag = word
            return word == "--help" or not self._takes_many_words()
        else:
            if word.startswith("--"):
                flag, equals, value = word.partition("=")
                has_value = bool(equals)
            else:
                flag = word[:2]
                value = word[2:]
                has_value = bool(value)
            option = self.options().get(flag)
            if not option or (flag == "-h" and has_value):
                return False
            if option.is_flag or has_value:
                self.values.append((option, value))
            else:
                self.awaiting_value = option
        self._option_words.append(word)
        return True

    def _read_argument(self, word: str, at: int) -> bool:
        """Note `word` as a command or an argument. Return False if the rest cannot be read."""
        is_dashed = word.startswith("-") and word != "-" and not self.options_ended
        if isinstance(group := self.command, click.Group):
            if isinstance(group, DefaultCommandGroup) and (
                name := group.default_command(self._words[at:])
            ):
                self._enter(name, group.commands[name], at)
                return self._read_option(word) or self._read_argument(word, at)
            if not is_dashed and (inner := group.get_command(self.ctx, word)):
                self._enter(word, inner, at + 1)
                return True
            if not is_dashed:
                self.unknown_command = word
                self.rest = self._words[at + 1 :]
                return False
        self.arguments.append(word)
        if is_dashed:
            self.unknown_options.append(word)
        return not isinstance(group, click.Group)

    def _enter(self, name: str, command: click.Command, at: int) -> None:
        self.ctx = click.Context(command, self.ctx, name, **command.context_settings)
        self.path.append(name)
        self.rest = self._words[at:]
        self._option_words = []
        self.options_ended = False

    def _takes_many_words(self) -> bool:
        return self.takes_free_text and any(p.nargs < 0 for p in self.command.params)
