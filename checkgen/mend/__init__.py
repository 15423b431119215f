"""Edits that make hand-written checks match an output again.

propose -> block/ (which line of output each check means) -> line/ (reword one check)
        -> block/rewrite (steps become lines) -> worksheet (lines become edits) -> risks, negatives
"""
