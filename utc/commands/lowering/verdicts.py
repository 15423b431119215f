"""Turn ptxas's one verdict on a module into one for each function."""

from collections.abc import Callable, Sequence
from functools import cache

from checkgen.code.assembly import cut_assembly
from checkgen.lowering.bisect import bisect
from utc.workspace import ptxas


class Assembler:
    """Has one ptxas judge PTX."""

    def __init__(self, path: str, timeout: float) -> None:
        self.path = path
        self._timeout = timeout

    def judge(
        self, names: Sequence[str], ptx: str, recompile: Callable[[Sequence[str]], str] | None
    ) -> dict[str, str]:
        """ptxas's complaint about each function, which is empty if it has none.

        ptxas stops at the first phase that finds errors, so a function is accepted only as part
        of a module that assembles. `recompile` gives the PTX of fewer functions; without it, the
        neighbours of a rejected function get no verdict.
        """
        complaints: dict[str, str] = {}
        accepts = cache(self.accepts)

        def attempt(batch: Sequence[str], ptx: str = "") -> Sequence[str]:
            """A complaint that names no function goes to all, until a smaller batch corrects it."""
            while batch:
                ptx = ptx or (recompile(batch) if recompile else "")
                verdict = ptxas.verify(self.path, ptx, timeout=self._timeout)
                if verdict.ok:
                    complaints.update(dict.fromkeys(batch, ""))
                    break
                if not (blamed := _by_function(verdict, ptx, batch)):
                    complaints.update(dict.fromkeys(batch, verdict.errors[0].text))
                    return batch if recompile and accepts(_header_of(ptx)) else ()
                complaints.update(blamed)
                batch, ptx = [name for name in batch if recompile and name not in blamed], ""
            return ()

        # The attempts record what they find, so the search only has to run to its end.
        list(bisect(attempt(names, ptx), attempt))
        return complaints

    def accepts(self, ptx: str) -> bool:
        return ptxas.verify(self.path, ptx, timeout=self._timeout).ok


def _header_of(ptx: str) -> str:
    lines = ptx.split("\n", 40)[:40]
    header = [line for line in lines if line.startswith((".version", ".target", ".address_"))]
    return "\n".join(header) + "\n"


def _by_function(verdict: ptxas.Verdict, ptx: str, names: Sequence[str]) -> dict[str, str]:
    spans = []
    line, counted = 1, 0
    for function in cut_assembly(ptx, "nvptx64", names):
        line += ptx.count("\n", counted, function.position)
        counted = function.position
        end = ptx.find("\n}", counted)
        spans.append((function.name, line, line + ptx.count("\n", counted, end) + 1))
    wanted = set(names)
    blamed: dict[str, str] = {}
    for error in verdict.errors:
        for name, first, last in spans:
            if first <= error.line <= last and name in wanted:
                blamed.setdefault(name, error.text)
    return blamed
