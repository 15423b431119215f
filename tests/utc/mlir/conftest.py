import os

import pytest

LIT_CONFIG = """
import os, lit.formats
config.name = "mlir"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".ll"]
config.environment["PATH"] = os.environ["PATH"]
config.environment["FILECHECK_OPTS"] = "-enable-var-scope --allow-unused-prefixes=false"
"""


class Suite:
    """A folder of tests under MLIR's FileCheck options."""

    def __init__(self, folder, command, path):
        self.folder, self.test = folder, folder / "test.mlir"
        self._command, self._env = command, {"PATH": path}
        (folder / "lit.cfg.py").write_text(LIT_CONFIG)

    def run(self, *argv):
        return self._command(*argv, env=self._env)

    def update(self, text=None, *options):
        """The updated text, which must come without a warning, be stable and pass lit."""
        if text is not None:
            self.test.write_bytes(text.encode())
        done = self.run("utc", "update", self.test, *options)
        assert done.returncode == 0 and "warning" not in done.stderr, done.stderr
        again = self.run("utc", "update", "--diff", "--no-verify", self.test)
        assert not again.stdout
        assert self.passes(), self.run("lit", "-v", self.test).stdout
        return self.test.read_bytes().decode()

    def passes(self):
        return self.run("lit", self.test).returncode == 0

    def edit(self, old, new):
        text = self.test.read_text()
        assert old in text
        self.test.write_text(text.replace(old, new))


@pytest.fixture
def mlir(tmp_path, command, user_env, mlir_bin):
    return Suite(tmp_path, command, os.pathsep.join([user_env["PATH"], mlir_bin]))


@pytest.fixture
def without_mlir(tmp_path, command, user_env):
    return Suite(tmp_path, command, user_env["PATH"])
