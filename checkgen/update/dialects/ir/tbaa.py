"""The type names that TBAA variables carry from format version 6 on."""

import re


def tbaa_types(output: str) -> dict[str, str]:
    """The type, as part of a variable name, for each node that a `!tbaa` attachment names."""
    tags = set(re.findall(r"!tbaa (!\d+)", output))
    nodes = dict(re.findall(r"^(!\d+) = !\{(.*)\}$", output, re.M)) if tags else {}
    types = {}
    for tag in tags:
        access_type = "".join(nodes.get(tag, "").split(",")[1:2]).strip()
        named = re.fullmatch(r'!"(.*)"', nodes.get(access_type, "").partition(",")[0])
        if not named:
            return {}  # Quirk: one tag of another layout leaves all the others unnamed too.
        types[tag] = re.sub(r"\W|^(?=\d)", "_", _short_name(named[1]), flags=re.ASCII).upper()
    return types


def _short_name(name: str) -> str:
    pointee = name.partition(" ")[2]
    if name.startswith("p") and pointee:
        return ("char" if pointee.startswith("omnipotent") else pointee) + "ptr"
    if name.startswith("any"):
        return "anyptr"
    return "char" if name.startswith("omnipotent") else name
