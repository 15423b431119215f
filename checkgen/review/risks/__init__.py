"""The changes that a reviewer must not miss, as flags."""
