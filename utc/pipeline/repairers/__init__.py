"""Each proposes edits for one sort of failure. `utc.commands` lists them for each command."""
