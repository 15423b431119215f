"""Turn ptxas's one verdict on a module into one for each function."""

from collections.abc import Callable, Sequence

from checkgen.targets.assembly import cut_assembly
from utc.toolchain import ptxas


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
        pending = [list(names)]
        header_is_fine = False
        while pending:
            batch = pending.pop()
            if recompile and (len(batch) < len(names) or not ptx):
                ptx = recompile(batch)
            verdict = ptxas.verify(self.path, ptx, timeout=self._timeout)
            if verdict.ok:
                complaints |= dict.fromkeys(batch, "")
                continue
            if blamed := _by_function(verdict, ptx, batch):
                complaints |= blamed
                rest = [name for name in batch if name not in blamed]
                pending += [rest] if rest and recompile else []
                continue
            header_is_fine = header_is_fine or self._accepts_header(ptx)
            if header_is_fine and recompile and len(batch) > 1:
                pending += batch[len(batch) // 2 :], batch[: len(batch) // 2]
            else:
                complaints |= dict.fromkeys(batch, verdict.errors[0].text)
        return complaints

    def accepts(self, ptx: str) -> bool:
        return ptxas.verify(self.path, ptx, timeout=self._timeout).ok

    def _accepts_header(self, ptx: str) -> bool:
        lines = ptx.split("\n", 40)[:40]
        header = [line for line in lines if line.startswith((".version", ".target", ".address_"))]
        return self.accepts("\n".join(header) + "\n")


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
    for _, text, at in verdict.errors:
        for name, first, last in spans:
            if first <= at <= last and name in wanted:
                blamed.setdefault(name, text)
    return blamed
