"""Turn each sort of tool output into checks."""
