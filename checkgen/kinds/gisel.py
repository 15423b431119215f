"""GlobalISel's value tracking."""

from functools import partial

from checkgen.kinds import mir
from checkgen.layouts.mir_source import mir_layout
from checkgen.mir.dialect import ValueTracking
from checkgen.splice import regenerate_functions

KIND = mir.KIND._replace(
    name="gisel",
    flags=(),
    dialect=ValueTracking,
    regenerate=partial(regenerate_functions, mir_layout),
)
