"""A file's lines, each with the commit, the prompts and the memories behind it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, groupby

from gitmem.checkpoints import commit_links
from gitmem.errors import NotFoundError
from gitmem.frozen import frozen
from gitmem.git import history
from gitmem.git.program import line_joined
from gitmem.history import shown_files
from gitmem.history.blames import blame
from gitmem.history.trail import CodeCommit, Related, Stretch, Trail, names_of, sought_for
from gitmem.memory.code.places import Lines
from gitmem.past_work.lines import bare
from gitmem.past_work.prompts import Edit, Prompt, edits_of
from gitmem.records.checkpoint import Checkpoint
from gitmem.records.memory import BELIEVED
from gitmem.records.session import Episode

_MOST = 3  # prompts of a stretch, and memories that were learned with them
_MOST_INFERRED = 10  # commits whose checkpoints are looked for by content, which is slow


@frozen
class ExplainedFile:
    """Some lines of a file, with the work behind them."""

    path: str
    total: int  # lines in the whole file
    stretches: list[Stretch]
    memories: list[Related]  # those that cite the file and no lines of it


def explain(trail: Trail, path: str, lines: Lines | None) -> ExplainedFile:
    """Return the file's lines, or those of them in `lines`, in stretches with the same reasons."""
    text = shown_files.read_lines(trail.store, path)
    first, last = (lines.first, min(lines.last, len(text))) if lines else (1, len(text))
    cited = [(each, place.lines) for each, place in trail.memories.citing([path])]
    of_the_file = [Related(each, "cites the file") for each, span in cited if not span]
    if first > last:
        return ExplainedFile(path, len(text), [], of_the_file)
    blamed = blame(trail.store.repo, path, first, last)
    work = _Work(trail, path, blamed.values())

    def commit_of(number: int) -> str:
        return blamed[number][0] if number in blamed else ""

    def citing(number: int) -> list[Related]:
        line = Lines(number, number)
        return [Related(each, "cites it") for each, span in cited if span and span.meets(line)]

    stretches = []
    for commit, group in groupby(range(first, last + 1), commit_of):
        numbers = [*group]
        prompts = work.prompts(commit, [text[number - 1] for number in numbers])
        learned = work.learned(prompts)
        for citers, part in groupby(numbers, citing):
            own = [*part]
            memories = {each.standing.memory.id: each for each in citers}
            others = [each for each in learned if each.standing.memory.id not in memories]
            stretch = Stretch(
                own[0],
                own[-1],
                text[own[0] - 1 : own[-1]],
                work.commits.get(commit),
                prompts,
                [*memories.values(), *others[:_MOST]],
            )
            stretches.append(stretch)
    return ExplainedFile(path, len(text), stretches, of_the_file)


class _Work:
    """The commits, turns and episodes behind one file's lines, each read once."""

    def __init__(self, trail: Trail, path: str, blamed: Iterable[tuple[str, str]]) -> None:
        self._trail, self._store = trail, trail.store
        paths_in = dict(blamed)
        self._paths = {path, *paths_in.values()}
        log = []
        if paths_in:
            git = self._store.repo.git
            log = history.log(git, "--no-walk", "--stdin", stdin=line_joined([*paths_in]))
        self.commits = {each.id: CodeCommit.of(each) for each in log}
        self._edits = edits_of(trail.past_work(), self._paths)
        self._checkpoints = self._checkpoints_of(log)
        self._learned: dict[str, list[Related]] = {}

    def prompts(self, commit: str, text: Sequence[str]) -> list[Prompt]:
        """Return the prompts that wrote these lines, or else those behind their commit's file."""
        names = names_of(commit, self._checkpoints.get(commit, []))
        edits = [e for e in self._edits if (e.is_in(names) if commit else not e.landed)]
        if writers := _writers(edits, text):
            return writers
        if not commit:
            return []
        if edits:
            return [*dict.fromkeys(each.prompt for each in edits)][:_MOST]
        behind = self._behind[commit]
        of_the_file = [each for each in behind if not self._paths.isdisjoint(each.files)]
        return [*map(self._request_of, (of_the_file or behind)[:_MOST])]

    def learned(self, prompts: Sequence[Prompt]) -> list[Related]:
        """Return the believed memories that came of these prompts' episodes."""
        for prompt in prompts:
            if prompt.id not in self._learned:
                episode = self._trail.episode_of(prompt) if prompt.trace else prompt.id
                names = sorted(self._store.index.memories_naming([episode]))
                found = self._trail.related(dict.fromkeys(names, "learned in this work"))
                self._learned[prompt.id] = [
                    each for each in found if each.standing.memory.status in BELIEVED
                ]
        return [*{r.standing.memory.id: r for p in prompts for r in self._learned[p.id]}.values()]

    def _checkpoints_of(self, log: Sequence[history.Commit]) -> dict[str, list[Checkpoint]]:
        """Return the checkpoints that each commit was made at. `log` has the latest first."""
        index = self._store.index
        if not index.select(Checkpoint, trigger="commit", order=["-created"], limit=1):
            return {}
        ids = [commit.id for commit in log]
        trailers = {commit.id: commit_links.trailer_ids(commit) for commit in log}
        made = index.select(Checkpoint, commit=ids, trigger="commit")
        rewritten = index.select(Checkpoint, rewritten_from=ids)
        named = index.select(Checkpoint, id=[*chain.from_iterable(trailers.values())])
        found, inferred = {}, 0
        for commit in log:
            own = [each for each in made if each.commit == commit.id]
            own += (each for each in rewritten if commit.id in each.rewritten_from)
            own += (each for each in named if each.id in trailers[commit.id])
            if not own and inferred < _MOST_INFERRED:
                inferred += 1
                own = [link.checkpoint for link in self._trail.checkpoints_of(commit.id)]
            found[commit.id] = [each for each in own if each.trigger == "commit"]
        return found

    @cached_property
    def _behind(self) -> dict[str, Sequence[Episode]]:
        """Return the episodes behind each commit whose turns this clone lacks."""
        sought = {}
        for commit, about in self.commits.items():
            own = sought_for(about, self._checkpoints.get(commit, []))
            if not any(edit.is_in(own.names) for edit in self._edits):
                sought[commit] = own
        found = self._trail.episodes.behind([*sought.values()], link=False)
        return dict(zip(sought, found, strict=True))

    def _request_of(self, episode: Episode) -> Prompt:
        """Return what an episode was asked. It stands in for turns that this clone lacks."""
        agent = ""
        with suppress(NotFoundError):
            agent = self._trail.sessions.agent_of(episode.session)
        text = episode.request or next((e.excerpt for e in self._trail.prompts_of(episode)), "")
        return Prompt(episode.id, text, agent, episode.created, episode.session)


def _writers(edits: Sequence[Edit], text: Sequence[str]) -> list[Prompt]:
    """Return the prompts whose turns wrote these lines. A line counts for the last to write it."""
    unclaimed = {*map(bare, text)}
    found = []
    for edit in edits:
        if unclaimed & edit.lines:
            unclaimed -= edit.lines
            found.append(edit.prompt._replace(wrote_them=True))
    return [*dict.fromkeys(found)][:_MOST]
