"""What an atomic does and to how many bits, whatever its ordering and scope."""

import re

from checkgen.targets.atomics.instructions import Instruction

_QUALIFIERS = re.compile(
    r"\.(?:relaxed|acquire|release|acq_rel|cta|cluster|gpu|sys|global|shared(?:::\w+)?|aq|rl|aqrl)\b"
    r"|_(?:db|relax|acq_rel|acq|rel|rtn)\b|_rtn(?=_)|^(?:global|flat)_| volatile"
)
_A64 = re.compile(
    r"(?:(cas|swp|(?:ld|st)(?:add|clr|eor|set|[su]m(?:ax|in)))(p?)a?l?|(ld|st)(?:apu?|a|lu?)?(x?[rp]s?))([bhw]?)"
)
_A64_WIDTH = re.compile(r"([wx])(?:\d+|zr), \[")
_IR_TYPE = re.compile(r"(?<![\w%@.])(?:<\d+ x \w+>|i\d+|half|bfloat|float|double|fp128)(?=[ ,])")
_MIR_OPERATION = re.compile(r"\b((?:G_|t2?)?[A-Z]\w{2,}) .*:: .*?(\([sp]\d+\)|\(<[^>]*>\))")


def essence(instruction: Instruction, line: str) -> str:
    if " :: " in line and (found := _MIR_OPERATION.search(line.partition(" = ")[2] or line)):
        return f"{found[1]} {found[2]}"
    name = _QUALIFIERS.sub("", instruction.name)
    if name.startswith(("atomicrmw", "cmpxchg", "load atomic", "store atomic")) and "ptr" in line:
        return " ".join([name, *_IR_TYPE.findall(line)[:1]])
    if (parts := _A64.fullmatch(name)) and (width := _A64_WIDTH.search(line)):
        return f"{''.join(filter(None, parts.groups()))} {width[1]}"
    if name.startswith(("ld.", "st.")):
        return re.sub(r"\.[buf](?=\d+$)", ".b", name)
    # In PTX only a minimum and a maximum depend on the sign.
    return name if ".m" in name else re.sub(r"\.[bsu](?=\d+$)", ".b", name)
