"""Files, processes, workers and git."""
