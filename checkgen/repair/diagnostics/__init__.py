"""Mends the diagnostics that a test expects, from what the verifying tool complains of."""
