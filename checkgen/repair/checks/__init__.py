"""Edits that make hand-written checks match an output again.

propose -> one_run -> block/    which line of output each check means
                      line/     how one check must be reworded for one line
                      rewrite/  the test's new lines, and the edits that they come to
        -> negatives            the `-NOT` checks that follow them
"""
