"""The little that must be known of a language to tell its layout from its meaning."""

from typing import Literal, NamedTuple


class Syntax(NamedTuple):
    comment: str = ""  # a pattern for what starts a line comment
    block_comments: bool = False
    long_quotes: tuple[str, ...] = ()  # of strings that may span lines
    # `alike` where a formatter may swap ' and ", and `none` where they are only punctuation
    quotes: Literal["alike", "distinct", "none"] = "alike"
    layout: Literal["free", "python", "indented", "shell"] = "free"
    optional_semicolons: bool = False


PYTHON = Syntax("#", long_quotes=('"""', "'''"), layout="python")
PROSE = Syntax(quotes="none")
_SPACED_HASH = r"(?<!\S)#"
_SHELL = Syntax(_SPACED_HASH, quotes="none", layout="shell")
_FAMILIES = {
    PYTHON: "py pyi pyx pyw bzl star gd",
    PROSE: "md markdown mdx rst txt adoc tex org html htm xml svg",
    _SHELL: "sh bash zsh fish ksh mk makefile dockerfile containerfile",
    Syntax(
        "//", True, ("`",), optional_semicolons=True
    ): "js jsx mjs cjs ts tsx mts cts vue svelte",
    Syntax("//", True, ("`",), "distinct", optional_semicolons=True): "go",
    Syntax("//", True, ('"""',), "distinct"): (
        "c h cc cpp cxx hpp hh m mm cs java kt kts scala swift rs zig groovy gradle php sol"
    ),
    Syntax("//", True): "dart proto scss less jsonc json5",
    Syntax("", True): "css",
    Syntax(_SPACED_HASH, long_quotes=('"""',)): "rb rake r toml tf hcl ini cfg conf cmake graphql",
    Syntax(_SPACED_HASH, long_quotes=('"""',), quotes="distinct"): "pl pm ex exs jl ps1 nix",
    Syntax(_SPACED_HASH, layout="indented"): "yaml yml nim coffee",
    Syntax(layout="indented"): "hs elm fs pug sass haml slim",
    Syntax("--", True, quotes="distinct"): "sql",
    Syntax("--"): "lua",
    Syntax(";+", quotes="distinct"): "clj cljs el lisp scm rkt",
}
_BY_SUFFIX = {suffix: syntax for syntax, listed in _FAMILIES.items() for suffix in listed.split()}


def suffix_of(path: str) -> str:
    """Or the whole name of a file that has none, such as a Makefile."""
    return path.rpartition("/")[2].rpartition(".")[2].lower()


def syntax_of(path: str) -> Syntax:
    """Any other file is read as words, punctuation and quoted strings."""
    return _BY_SUFFIX.get(suffix_of(path), Syntax())
