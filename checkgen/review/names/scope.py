"""Variables that several functions share, such as those for attributes and metadata.

Renaming one of them in a single function is a real change, so they are paired once for the
whole RUN line.
"""

from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from checkgen.filecheck.pattern import Pattern
from checkgen.review.names.statements import VARIABLE, Assertion
from checkgen.review.results import MODULE

View = Mapping[str, Sequence[Assertion]]
_Role = tuple[frozenset[str], str | None]


class Shared(NamedTuple):
    old: Mapping[str, set[str]] = {}
    """The functions that share each variable."""
    new: Mapping[str, set[str]] = {}
    renamed: Mapping[str, str] = {}


def shared_variables(old: View, new: View, given: Container[str]) -> Shared:
    """`given` are the variables that FileCheck's command line defines; they keep their names."""
    old_users, new_users = _users(old), _users(new)
    both = old.keys() & new.keys()
    old_roles, new_roles = _roles(old, old_users, both), _roles(new, new_users, both)
    renamed: dict[str, str] = {}
    for role, names in old_roles.items():
        # Only its definition tells an unnamed global from another.
        is_unknown = role[1] is None and names[0].startswith(f"{VARIABLE}GLOB")
        if len(names) == len(new_roles.get(role, ())) and not is_unknown:
            renamed.update(zip(names, new_roles[role], strict=True))
    renamed = {a: b for a, b in renamed.items() if a[1:] not in given and b[1:] not in given}
    return Shared(old_users, new_users, without_swaps(renamed))


def without_swaps(renamed: Mapping[str, str]) -> dict[str, str]:
    """The renaming, less any names that only trade places."""
    kept = {old: new for old, new in renamed.items() if old == new}
    for name in renamed.keys() - renamed.values():
        while name in renamed:
            kept[name] = renamed[name]
            name = renamed[name]
    return kept


def _users(view: View) -> dict[str, set[str]]:
    """The functions that mention each variable which one of them uses without defining it."""
    names = {}
    shared: set[str] = set()
    for function, assertions in view.items():
        mentions = [
            variable
            for _, text in assertions
            if "[[" in text
            for variable in Pattern.parse(text).variables
        ]
        names[function] = dict.fromkeys([variable.name for variable in mentions])
        is_aside = function == MODULE and len(view) > 1
        defined = (
            ()
            if is_aside
            else [variable.name for variable in mentions if variable.definition is not None]
        )
        shared |= names[function].keys() - defined
    users: dict[str, set[str]] = {}
    for function, mentioned in names.items():
        for name in filter(shared.__contains__, mentioned):
            users.setdefault(VARIABLE + name, set()).add(function)
    return users


def _roles(view: View, users: Mapping[str, set[str]], both: set[str]) -> dict[_Role, list[str]]:
    """The variables by who uses them and what they are defined as, in order of appearance."""
    definitions = {}
    for _, pattern in view.get(MODULE, ()):
        head, equals, body = pattern.partition(" = ")
        if equals and (found := Pattern.parse(head).variables):
            nameless = Pattern.parse(body).respelled(
                lambda piece: "" if piece.name else piece.written
            )
            definitions[VARIABLE + found[0].name] = nameless
    roles: dict[_Role, list[str]] = {}
    for name, functions in users.items():
        roles.setdefault((frozenset(functions & both), definitions.get(name)), []).append(name)
    return roles
