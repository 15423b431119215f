"""Find the configuration and the tools, and ask them what they are."""
