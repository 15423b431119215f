"""Ask git what changed. No diff driver, text conversion, filter or monitor is ever run."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from checkgen.problems import Problem
from utc.system import process
from utc.system.files import is_within, scratch_folder, upwards

_SAFE = ("-c", "core.fsmonitor=false", "--no-optional-locks", "--no-pager")
_RAW_DIFF = ("--raw", "-z", "--no-abbrev", "--no-renames", "--no-ext-diff", "--no-textconv")
_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_BATCH_BYTES = process.MAX_OUTPUT // 2


class Entry(NamedTuple):
    """One version of a path."""

    mode: str
    blob: str
    """Empty for a file in the working tree."""

    @property
    def is_regular(self) -> bool:
        return self.mode.startswith("100")

    @property
    def is_submodule(self) -> bool:
        return self.mode == "160000"


class ChangedPath(NamedTuple):
    path: str
    """From the top of the working tree."""
    old: Entry | None
    new: Entry | None


class Repository:
    """The repository around a folder. Paths that select files are relative to that folder."""

    def __init__(self, folder: str = ".") -> None:
        self._folder = folder
        self._environment = _environment_for(folder)
        self._options: tuple[str, ...] = _SAFE
        self._submodules: list[Repository] = []
        """Those that `changes` has looked into."""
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
            return self._empty_tree()
        return None if found.status else found.stdout.decode().strip()

    def resolve(self, revisions: str) -> tuple[str, str | None]:
        """The trees at the ends of `A..B`, `A...B` or `A^!`. For `A`, None is the working tree."""
        if one := re.fullmatch(r"(.+)\^(?:!|-(\d*))", revisions):
            new_tree, parent = self._tree(one[1]), f"{one[1]}^{one[2] or 1}"
            # In a shallow clone, a commit names a parent that is not there.
            header = self._output("cat-file", "--end-of-options", "commit", one[1]).partition(
                b"\n\n"
            )[0]
            return self._tree(parent) if b"\nparent " in header else self._empty_tree(), new_tree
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

    def staged(self, revision: str) -> str:
        """The range from a revision to what the next commit would hold."""
        old, new = self.resolve(revision)
        if new:
            raise Problem("--staged takes one revision, and no range")
        # In a hook of `git commit -a`, that is not the usual index.
        index = os.environ.get("GIT_INDEX_FILE")
        named = {"GIT_INDEX_FILE": os.path.abspath(index)} if index else {}
        return f"{old}..{self._output('write-tree', variables=named).decode().strip()}"

    def changes(self, revisions: str = "HEAD", paths: Sequence[str] = ()) -> list[ChangedPath]:
        """The files that differ. The working tree's include those that are not tracked yet.

        A submodule gives its files; if they cannot be compared, it is listed itself.
        """
        return self._changes(*self.resolve(revisions), paths)

    def _changes(self, old: str, new: str | None, paths: Sequence[str]) -> list[ChangedPath]:
        trees = (old, new) if new else (old,)
        # To learn whether a submodule is dirty, git would run that one's filters.
        options = (*_RAW_DIFF, "--no-relative", "--ignore-submodules=dirty")
        fields = _fields(self._output("diff", *options, *trees, "--", *paths))
        found = {}
        for record, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_blob, new_blob, _ = record[1:].split()
            # A sparse checkout has some files in the index alone.
            on_disk = not new and os.path.lexists(os.path.join(self.root, path))
            before = Entry(old_mode, old_blob) if int(old_mode) else None
            after = Entry(new_mode, "" if on_disk else new_blob) if int(new_mode) else None
            found[path] = ChangedPath(path, before, after)
        if not new:
            listing = ("ls-files", "-z", "--others", "--exclude-standard", "--full-name")
            for path in _fields(self._output(*listing, "--", *(paths or [":/"]))):
                if not path.endswith("/"):  # Not a repository of its own.
                    mode = "120000" if os.path.islink(os.path.join(self.root, path)) else "100644"
                    before = found[path].old if path in found else None
                    found[path] = ChangedPath(path, before, Entry(mode, ""))
        for path in self._checked_out_submodules():
            if (inner := self._changes_inside(path, old, new, paths)) is not None:
                found.pop(path, None)
                found |= {change.path: change for change in inner}
        return sorted(found.values(), key=lambda change: change.path)

    def _checked_out_submodules(self) -> list[str]:
        if not os.path.isfile(listing := os.path.join(self.root, ".gitmodules")):
            return []
        entries = self._run("config", "-z", "-f", listing, "--get-regexp", r"\.path$").stdout
        paths = (entry.partition("\n")[2] for entry in _fields(entries))
        folders = {path: os.path.join(self.root, path) for path in paths}
        return [
            path
            for path, folder in folders.items()
            if os.path.realpath(folder) == folder and os.path.exists(f"{folder}/.git")
        ]

    def _changes_inside(
        self, submodule: str, old: str, new: str | None, paths: Sequence[str]
    ) -> list[ChangedPath] | None:
        """None if the submodule lacks one of the commits."""
        folder = os.path.join(self.root, submodule)
        named = [os.path.realpath(os.path.join(self._folder, path)) for path in paths]
        selected = [os.path.relpath(path, folder) for path in named if is_within(path, folder)]
        # A pattern such as `*.ll` holds at any depth.
        selected += (path for path in paths if path.startswith("*"))
        is_whole = not paths or any(is_within(folder, path) for path in named)
        if not is_whole and not selected:
            return []
        inner = Repository(folder)
        trees = []
        for tree in filter(None, (old, new)):
            pinned = self._run("rev-parse", "-q", "--verify", f"{tree}:{submodule}").stdout.strip()
            if not (found := inner.find(pinned.decode()) if pinned else inner._empty_tree()):
                return None
            trees.append(found)
        self._submodules.append(inner)
        changes = inner._changes(trees[0], new and trees[1], () if is_whole else selected)
        return [change._replace(path=f"{submodule}/{change.path}") for change in changes]

    def knows(self, path: str, revisions: str = "HEAD") -> bool:
        """Whether a path or pattern selects anything, now or at either end of `revisions`."""
        trees = [f"--with-tree={tree}" for tree in self.resolve(revisions) if tree]
        return any(self._output("ls-files", "-z", "-co", tree, "--", path) for tree in trees)

    def blobs(self, names: Sequence[str], limit: int) -> dict[str, bytes]:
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
        for inner in self._submodules:
            found |= inner.blobs([name for name in names if name not in found], limit)
        return found

    def content(self, revision: str, path: str) -> bytes:
        """A file in a revision, or in a stage of the index such as `:1`."""
        return self._output("cat-file", "blob", f"{revision}:./{path}")

    def merge(self, ours: str, base: str, theirs: str) -> str:
        """A three-way merge whose conflicts show their base."""
        with scratch_folder() as folder:
            sides = {f"{folder}/ours": ours, f"{folder}/base": base, f"{folder}/theirs": theirs}
            for path, text in sides.items():
                Path(path).write_bytes(text.encode(errors="surrogateescape"))
            done = self._run("merge-file", "--stdout", "--diff3", *sides)
        if not 0 <= done.status < 128:  # Up to there, it counts the conflicts.
            raise Problem("git merge-file failed", detail=process.text_of(done.stderr))
        return process.text_of(done.stdout)

    def _empty_tree(self) -> str:
        return self._output("hash-object", "-t", "tree", "--stdin").decode().strip()

    def _tree(self, revision: str) -> str:
        if tree := self.find(revision):
            return tree
        raise Problem(f"git knows no revision '{revision}'", detail="Check its name, or fetch it.")

    def _output(self, *words: str, stdin: bytes = b"", variables: Mapping[str, str] = {}) -> bytes:
        done = self._run(*words, stdin=stdin, variables=variables)
        if done.status:
            said = done.stderr.decode(errors="replace").strip()
            raise Problem(f"git {words[0]} failed", detail=said)
        return done.stdout

    def _run(
        self, *words: str, stdin: bytes = b"", variables: Mapping[str, str] = {}
    ) -> process.Finished:
        argv, environment = ["git", *self._options, *words], {**self._environment, **variables}
        return process.ask(argv, stdin, process.DEFAULT_TIMEOUT, self._folder, environment)


def _environment_for(folder: str) -> dict[str, str]:
    """git tells a hook where things are in a way that holds only in the hook's own folder."""
    environment = {name: value for name, value in os.environ.items() if name not in _PLACES}
    if not any(os.path.exists(f"{above}/.git") for above in upwards(folder)):
        places = {"GIT_WORK_TREE": os.curdir} if "GIT_DIR" in os.environ else {}
        places |= {name: os.environ[name] for name in _PLACES if name in os.environ}
        environment |= {name: os.path.abspath(path) for name, path in places.items()}
    return environment


def _fields(output: bytes) -> list[str]:
    return [os.fsdecode(field) for field in output.split(b"\0") if field]
