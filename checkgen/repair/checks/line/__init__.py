"""Reword one check so that it matches one line of output."""
