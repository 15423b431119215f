"""How LLVM's scripts differ from release to release: the only place that knows."""

from enum import Enum
from typing import NamedTuple

OLDEST_RELEASE = 21
NEWEST_FORMAT = 7


class Change(Enum):
    """Each change, with the first release that has it.

    One that cannot be dated counts from 23, unless it was there when 22 branched.
    """

    FORMAT_6_IS_DEFAULT = 22, "new files get format version 6"
    BRACKET_ENDS_TOKEN = 22, "IR: a value before `]` becomes a variable"
    LABELS_KEEP_NAMES = 22, "IR: branches and block labels keep their old variable names"
    MORE_MIR_FLAGS = 22, "MIR: flags such as `nneg` may precede a defining opcode"
    MC_SORTED_CHECKS = 22, "MC: checks are sorted by prefix and lose trailing blanks"
    DIFILE_KEEPS_FIELDS = 23, "IR: `!DIFile` keeps the fields after `directory`"
    ADDRESSES_STAY = 23, "analyze: addresses stay literal, unless they follow `group`"
    VPLAN = 23, "analyze: `vp<%N>` becomes a variable, and `VPlan` lines start a new match"
    MIR_FILTERS = 23, "MIR: filters apply, and block labels survive them"
    MIR_OLD_HEADER_GOES = 23, "MIR, gisel: an outdated header is deleted"
    MC_CHAINED_RESULTS = 23, "MC: a result of several lines uses `-NEXT`, and keeps its blanks"
    IF_AND_DEFINE = 24, "a RUN line with `%if` or a `DEFINE`d name is an ordinary one"
    DOT_NAMES_ARE_ONE = 24, "IR: `%.a` and the label `.a:` are one value"
    SP_OPTION_COVERS_SPILLS = 24, "x86: `--no_x86_scrub_sp` also keeps spill offsets"

    @property
    def since(self) -> int:
        return self.value[0]


class Release(NamedTuple):
    major: int = OLDEST_RELEASE

    def has(self, change: Change) -> bool:
        return self.major >= change.since

    @property
    def default_format(self) -> int:
        return 6 if self.has(Change.FORMAT_6_IS_DEFAULT) else 5
