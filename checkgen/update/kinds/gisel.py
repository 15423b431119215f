"""GlobalISel's value tracking."""

from functools import partial

from checkgen.update.dialects.mir.dialect import ValueTracking
from checkgen.update.kinds import mir
from checkgen.update.layouts.mir_source import mir_layout
from checkgen.update.splice import regenerate_functions

KIND = mir.KIND._replace(
    name="gisel",
    flags=(),
    dialect=ValueTracking,
    regenerate=partial(regenerate_functions, mir_layout),
)
