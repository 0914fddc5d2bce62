"""The usual names of columns."""

import re
from collections.abc import Sequence

#: The parts of each kind of statement, in our column order.
TRIPLE = ("head", "relation", "tail")
QUADRUPLE = (*TRIPLE, "time")
INTERVAL = (*TRIPLE, "start", "end")
NESTED = ("head1", "relation1", "tail1", "nested_relation", "head2", "relation2", "tail2")

_NAMES = {
    "head": "head h subject subj sub s source src from",
    "relation": "relation r rel predicate pred p property relationship edge verb",
    "tail": "tail t object obj o target dst destination to",
    "time": "time date datetime timestamp ts when day month year step timestep eventdate eventtime",
    "nested_relation": "nested nestedrelation nestedrel nestedpredicate metarelation meta link higherlevelrelation",
}
_ROLE_OF = {name: role for role, names in _NAMES.items() for name in names.split()}
_BOUND_WORDS = {
    "start": "start(ed|s)?|begins?|beginning|since|from",
    "end": "end(ed|s)?|finish|stop|until|till|through|to",
}
_BOUND = "(date|time|year|valid|occurs?)?({})(at|on)?(date|time|year|timestamp)?"
_FACT_MARKS = {"1": "1|first|left|head|source|subject|from|a|x", "2": "2|second|right|tail|target|object|to|b|y"}
_FILLER = re.compile(r"(?<=.)(entity|node|name|label|type|id)$|fact|triple")


def plain_name(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def _role(name: str, is_nested: bool) -> str | None:
    name = _FILLER.sub("", plain_name(name))
    if name in _ROLE_OF or not is_nested:
        return _ROLE_OF.get(name) or {"entity1": "head", "entity2": "tail"}.get(name)
    for pattern in ("(?:{})(.+)", "(.+?)(?:{})"):
        for number, marks in _FACT_MARKS.items():
            found = re.fullmatch(pattern.format(marks), name)
            if found and _ROLE_OF.get(found[1]) in TRIPLE:
                return _ROLE_OF[found[1]] + number
    return None


def _with_bounds(names: Sequence[str], roles: list[str | None]) -> list[str | None]:
    """From and to are the head and the tail only if no other column can be. A time beside an end is the start."""
    bounds = [
        next(
            (part for part, words in _BOUND_WORDS.items() if re.fullmatch(_BOUND.format(words), plain_name(name))), None
        )
        for name in names
    ]
    are_entities = bounds.count("end") > 1 or "time" in roles or len([name for name in names if name]) < len(INTERVAL)
    roles = [
        role if role and (not bound or (are_entities and roles.count(role) == 1)) else bound
        for role, bound in zip(roles, bounds, strict=True)
    ]
    return ["start" if role == "time" and "start" not in roles else role for role in roles]


def column_roles(names: Sequence[str], parts: Sequence[str]) -> list[str | None]:
    """What each name says that its column holds."""
    roles = [_role(name, parts == NESTED) for name in names]
    if roles.count("tail") > 1 and parts != NESTED:
        # As in (s, r, o, t).
        roles = ["time" if plain_name(name) == "t" else role for name, role in zip(names, roles, strict=True)]
    if parts == INTERVAL:
        roles = _with_bounds(names, roles)
    if parts == NESTED:
        # Names without a number go to the free parts from left to right. A third relation is the nested one.
        relations = ["relation1", *(["nested_relation"] if "nested_relation" not in roles else []), "relation2"]
        choices = {"head": ["head1", "head2"], "tail": ["tail1", "tail2"], "relation": relations}
        for position, role in enumerate(roles):
            roles[position] = next((part for part in choices.get(role or "", ()) if part not in roles), role)
    return roles
