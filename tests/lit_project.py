"""A throwaway project whose lit configuration calls the helper."""

import json
import os
import sys
from pathlib import Path

ADD = """
define i32 @add(ptr %p, i32 %v) {
  %old = atomicrmw add ptr %p, i32 %v monotonic
  ret i32 %old
}
"""
LLC = "llc < %s -mtriple=nvptx64 -mcpu=sm_70 -mattr=+ptx63"


class LitProject:
    def __init__(self, folder, command, llvm_bin):
        self.folder = folder
        self._command = command
        # LLVM is not on PATH, so only the helper can have put it there.
        search = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
        self.env = {"PATH": search, "UTC_LLVM_BIN": str(llvm_bin), "LLVM_PTXAS_EXECUTABLE": ""}
        self.configure()

    def configure(self, arguments="", before=""):
        call = f"litsuite.configure(config, lit_config, __file__, {arguments})"
        self.write("lit.cfg.py", f"from utc import litsuite\n{before}\n{call}\n")

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def lit(self, *options, **env):
        """Runs lit. The result's `codes` maps each test's name to PASS, FAIL and so on."""
        report = self.folder.parent / "report.json"
        report.unlink(missing_ok=True)
        done = self._command("lit", "-v", "-o", report, *options, self.folder, env=self.env | env)
        tests = json.loads(report.read_text())["tests"] if report.exists() else []
        done.codes = {each["name"].partition(" :: ")[2]: each["code"] for each in tests}
        return done
