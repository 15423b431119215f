# lit defines `config` and `lit_config` before it runs this file.
# ruff: noqa: F821

try:
    from utc import litsuite
except ImportError:
    lit_config.fatal("this lit cannot import utc: run `make setup`, then `. .venv/bin/activate`")

config.name = "utc"
litsuite.configure(
    config, lit_config, __file__, require=("llc", "opt", "clang"), pinned=["clang-23"]
)
