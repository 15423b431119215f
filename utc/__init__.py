"""Regenerate, audit and review the checks of FileCheck tests."""

__version__ = "0.1.0"
