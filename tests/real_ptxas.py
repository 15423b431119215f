"""The real ptxas that the project's `ptxas` extra installs."""

import pytest

from utc.workspace.ptxas import find_ptxas

# With no PATH and no variable, only NVIDIA's wheels are left to find.
PTXAS = find_ptxas({"PATH": ""})
needs_ptxas = pytest.mark.skipif(not PTXAS, reason="the `ptxas` extra is not installed")
with_and_without_ptxas = pytest.mark.parametrize(
    "ptxas", [pytest.param(PTXAS, id="ptxas", marks=needs_ptxas), pytest.param("", id="none")]
)


def ptx(body="", target="sm_70", version="6.3", bits=64):
    """A module whose line 7 is `body`."""
    return (
        f".version {version}\n.target {target}\n.address_size {bits}\n"
        f".visible .func f() {{\n.reg .b16 h;\n.reg .b64 p;\n{body}\nret;\n}}\n"
    )
