"""Ask git what changed. No diff driver, text conversion, filter or monitor is ever run."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from checkgen.problems import Problem
from utc.system import process

_SAFE = ("-c", "core.fsmonitor=false", "--no-optional-locks", "--no-pager")
_RAW_DIFF = ("--raw", "-z", "--no-abbrev", "--no-renames", "--no-ext-diff", "--no-textconv")
_BATCH_BYTES = process.MAX_OUTPUT // 2


class Entry(NamedTuple):
    """One version of a path."""

    mode: str
    blob: str
    """Empty for a file in the working tree."""

    @property
    def is_regular(self) -> bool:
        return self.mode.startswith("100")


class ChangedPath(NamedTuple):
    path: str
    """From the top of the working tree."""
    old: Entry | None
    new: Entry | None


class Repository:
    """The repository around a folder. Paths that select files are relative to that folder."""

    def __init__(self, folder: str = ".") -> None:
        self._folder = folder
        self._options: tuple[str, ...] = _SAFE
        self.root = os.fsdecode(self._output("rev-parse", "--show-toplevel")).removesuffix("\n")
        # A commit's .gitattributes chooses among the filters that the user has configured.
        keys = self._run("config", "-z", "--name-only", "--get-regexp", r"^filter\.").stdout
        for driver in {key.rpartition(".")[0] for key in _fields(keys)}:
            for setting in ("clean=", "process=", "required=false"):
                self._options += ("-c", f"{driver}.{setting}")

    def find(self, revision: str) -> str | None:
        """The tree that a revision names. Before the first commit, HEAD is the empty tree."""
        found = self._run("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{tree}}")
        if found.status and revision == "HEAD":
            found = self._run("hash-object", "-t", "tree", "--stdin")
        return None if found.status else found.stdout.decode().strip()

    def resolve(self, revisions: str) -> tuple[str, str | None]:
        """The trees at the ends of `A..B` or `A...B`; for a lone `A`, None is the working tree."""
        dots = "..." if "..." in revisions else ".."
        start, is_range, end = revisions.partition(dots)
        start, end = start or "HEAD", end or "HEAD"
        old, new = self._tree(start), self._tree(end) if is_range else None
        if is_range == "...":
            base = self._run("merge-base", "--end-of-options", start, end)
            if base.status:
                hint = "In a shallow clone, fetch more history."
                raise Problem(f"'{start}' and '{end}' have no common ancestor", detail=hint)
            old = self._tree(base.stdout.decode().strip())
        return old, new

    def changes(self, revisions: str = "HEAD", paths: Sequence[str] = ()) -> list[ChangedPath]:
        """The files that differ. The working tree's include those that are not tracked yet."""
        old, new = self.resolve(revisions)
        trees = (old, new) if new else (old,)
        options = (*_RAW_DIFF, "--no-relative", "--ignore-submodules=all")
        fields = _fields(self._output("diff", *options, *trees, "--", *paths))
        found = {}
        for record, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_blob, new_blob, _ = record[1:].split()
            before = Entry(old_mode, old_blob) if int(old_mode) else None
            after = Entry(new_mode, new_blob if new else "") if int(new_mode) else None
            found[path] = ChangedPath(path, before, after)
        if not new:
            listing = ("ls-files", "-z", "--others", "--exclude-standard", "--full-name")
            for path in _fields(self._output(*listing, "--", *(paths or [":/"]))):
                if not path.endswith("/"):  # Not a repository of its own.
                    mode = "120000" if os.path.islink(os.path.join(self.root, path)) else "100644"
                    before = found[path].old if path in found else None
                    found[path] = ChangedPath(path, before, Entry(mode, ""))
        return sorted(found.values(), key=lambda change: change.path)

    def knows(self, path: str, revisions: str = "HEAD") -> bool:
        """Whether a path or pattern selects anything, now or at either end of `revisions`."""
        trees = [f"--with-tree={tree}" for tree in self.resolve(revisions) if tree]
        return any(self._output("ls-files", "-z", "-co", tree, "--", path) for tree in trees)

    def blobs(self, names: Iterable[str], limit: int) -> dict[str, bytes]:
        """The content of each blob that is there and no larger than `limit`."""
        request = "".join(f"{name}\n" for name in dict.fromkeys(names)).encode()
        batches: list[list[bytes]] = [[]]
        total = 0
        for line in self._output("cat-file", "--batch-check", stdin=request).splitlines():
            name, *details = line.split()
            if details[0] == b"blob" and int(details[1]) <= limit:
                total += int(details[1])
                if total > _BATCH_BYTES:
                    batches.append([])
                    total = int(details[1])
                batches[-1].append(name + b"\n")
        found = {}
        for batch in batches:
            data, position = self._output("cat-file", "--batch", stdin=b"".join(batch)), 0
            for _ in batch:
                start = data.index(b"\n", position) + 1
                name, _kind, size = data[position:start].split()
                found[name.decode()] = data[start : start + int(size)]
                position = start + int(size) + 1
        return found

    def _tree(self, revision: str) -> str:
        if tree := self.find(revision):
            return tree
        raise Problem(f"git knows no revision '{revision}'", detail="Check its name, or fetch it.")

    def _output(self, *words: str, stdin: bytes = b"") -> bytes:
        done = self._run(*words, stdin=stdin)
        if done.status:
            said = done.stderr.decode(errors="replace").strip()
            raise Problem(f"git {words[0]} failed", detail=said)
        return done.stdout

    def _run(self, *words: str, stdin: bytes = b"") -> process.Finished:
        return process.ask(
            ["git", *self._options, *words], stdin, process.DEFAULT_TIMEOUT, self._folder
        )


def _fields(output: bytes) -> list[str]:
    return [os.fsdecode(field) for field in output.split(b"\0") if field]
