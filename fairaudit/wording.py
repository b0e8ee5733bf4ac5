"""How figures and names are written, in messages, sentences, tables and the terminal alike."""

import difflib
import math
import unicodedata
from collections.abc import Iterable

UNDEFINED = "undefined"


def pct(share: float | None, digits: int = 1) -> str:
    """``44.8%``."""
    return UNDEFINED if share is None else f"{points(share, digits)}%"


def points(share: float | None, digits: int = 1) -> str:
    """A share in percentage points, without its unit: ``21.4``."""
    return number(None if share is None else 100 * share, digits)


def fine_points(share: float | None) -> str:
    """The same, with the digits that a rare rate needs: ``0.04``, and ``99.96``."""
    edge = 0 if share is None else min(abs(share), abs(1 - share))
    return points(share, 1 if not 1e-9 < edge < 0.001 else 2 if edge >= 0.0001 else 4)


def fine_pct(share: float | None) -> str:
    return UNDEFINED if share is None else f"{fine_points(share)}%"


def legible(text: str, most: int = 60) -> str:
    """Users' text with its control characters spelt out, and with its middle cut out if it is too long."""
    if len(text) > most:
        text = f"{text[: most - 1 - most // 3]}…{text[-(most // 3) :]}"
    if text.isprintable():
        return text
    # Other kinds of space, and the joiners that some scripts are written with, are harmless.
    kept = (c.isprintable() or unicodedata.category(c) == "Zs" or c in "\u200c\u200d" for c in text)
    return "".join(c if keep else c.encode("unicode_escape").decode() for c, keep in zip(text, kept, strict=True))


def in_points(difference: float) -> str:
    """The size of a difference between two shares: ``21.4 points``."""
    return f"{points(abs(difference))} points"


def number(value: float | None, digits: int = 0) -> str:
    """A number with thousands separators and a true minus sign."""
    return UNDEFINED if value is None else f"{value:z,.{digits}f}".replace("-", "−")


def figure(value: float | None) -> str:
    """An amount on any scale, to three significant digits and with no exponent."""
    return number(value, max(0, 2 - math.floor(math.log10(abs(value)))) if value and math.isfinite(value) else 0)


def exact(value: float) -> str:
    """A setting, such as a threshold, with all its digits and no more."""
    return f"{value:.12g}"


def ratio(value: float | None) -> str:
    """An impact ratio. One just under four-fifths is not rounded up to it."""
    return number(0.799 if value is not None and 0.799 < value < 0.8 - 1e-12 else value, 3)


def p_value(p: float | None) -> str:
    return UNDEFINED if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"


def group_name(attribute: str, group: str) -> str:
    """A group's name: with its column's if it means nothing alone (``SEX 2``), or quoted if it reads as prose."""
    if " × " in attribute and attribute.count(" × ") == group.count(" × "):
        parts = zip(attribute.split(" × "), group.split(" × "), strict=True)
        return " × ".join(group_name(*part).strip("“”") for part in parts)
    attribute, group = legible(attribute), legible(group)
    speaks = sum(c.isalpha() for c in group) > 1 and group.casefold() not in ("yes", "no", "true", "false")
    if " × " in attribute or attribute in group or (speaks and not (group[0].islower() or group[0].isdigit())):
        return group
    return f"“{group}”" if speaks else f"{attribute}{' =' * attribute[-1:].isdigit()} {group}"


def counted(n: int, one: str, many: str | None = None) -> str:
    """``1 row``, ``2 rows``."""
    return f"{n:,} {one if n == 1 else many or one + 's'}"


def listed(names: Iterable[str], most: int = 6, word: str = "and") -> str:
    """``A, B and C``, or ``A, B and 12 more``."""
    items = list(names)
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return f" {word} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def suggest(given: str, known: Iterable[str]) -> str:
    """A sentence for an unknown name: the nearest known one, or else the choices."""
    names = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(given.casefold(), names, n=1)
    nearest = nearest or [name for name in names if len(given) > 2 and given.casefold() in name]
    if len(nearest) == 1:
        return f"Did you mean {names[nearest[0]]!r}?"
    return f"Choose from {quoted(names.values(), 12)}."


def quoted(values: Iterable[object], most: int = 5) -> str:
    """The first few values, quoted and shortened, for a message."""
    texts = [str(value) for value in values]
    shown = ", ".join(repr(text if len(text) <= 40 else text[:39] + "…") for text in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"
