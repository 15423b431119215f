"""Mend hand-written checks: run a test, propose edits, have FileCheck judge them, and write."""
