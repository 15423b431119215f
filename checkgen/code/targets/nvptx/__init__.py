"""NVPTX."""
