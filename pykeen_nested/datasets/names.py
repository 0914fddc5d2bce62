"""Readable made-up names for the generated examples."""

from itertools import count, islice, product

_STARTS = ("Al", "Bren", "Cor", "Dun", "El", "Fen", "Gal", "Hol", "Is", "Jor", "Kel", "Lan", "Mor", "Nor", "Or", "Pel")
_ENDINGS = {
    "person": ("a", "ian", "ette", "o", "ina", "ric", "wyn", "us", "ia", "an", "ith", "el", "ora", "im", "ys", "ard"),
    "town": ("ford", "wick", "mouth", "bury", "haven", "stead"),
    "country": ("andia", "ovia", "mark", "istan"),
}


def made_up_names(kind: str, number: int) -> list[str]:
    """Distinct names of people, towns or countries. Once they run out, they come again with a number."""
    names = (
        start + ending + (f" {turn}" if turn > 1 else "")
        for turn in count(1)
        for ending, start in product(_ENDINGS[kind], _STARTS)
    )
    return list(islice(names, number))
