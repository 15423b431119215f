"""Render each command's result as text, JSON, annotations, Markdown or HTML."""
