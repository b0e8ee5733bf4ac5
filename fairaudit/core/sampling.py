"""How many independent people a weighted sample is worth, or one in which people have several rows."""

from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairaudit.columns.codes import combine
from fairaudit.core.totals import Totals

Floats = NDArray[np.float64]

#: A person's rows are taken to agree more than they seem to, as if this many more people had shown that they do.
_PRIOR_PERSONS = 3

#: Weights follow the outcome where one side's are this many times the other's.
_LOPSIDED = 2


def effective_size(cells: Totals, hit: Any, miss: Any, value: Floats) -> tuple[Floats, Floats | None]:
    """The size of a simple sample whose share would vary as much, and the effective number of persons, if any.

    It is Korn and Graubard's linearised size, which holds where weights follow the outcome. ``hit`` and ``miss`` mark
    the share's two sides among the columns of ``cells``. A share of 0 or 1 shows no variance, and gets Kish's size.
    """
    total = cells.weight @ (hit + miss)
    with np.errstate(divide="ignore", invalid="ignore"):
        # Each is a variance over p (1 − p), and so 1 / size.
        scale = value * (1 - value) * total**2
        linearised = ((1 - value) ** 2 * (cells.weight_sq @ hit) + value**2 * (cells.weight_sq @ miss)) / scale
        kish, persons = cells.weight_sq @ (hit + miss) / total**2, None
        if cells.products is not None:
            hits, both, misses = (cells.products @ b @ a for a, b in ((hit, hit), (hit, miss), (miss, miss)))
            by_person = ((1 - value) ** 2 * hits - 2 * value * (1 - value) * both + value**2 * misses) / scale
            linearised, kish = np.maximum(linearised, by_person), (hits + 2 * both + misses) / total**2
            # Few events cannot show how far a person's rows agree. Kish's size takes them to agree wholly.
            events = np.minimum(value, 1 - value) / linearised
            linearised = linearised + np.maximum(kish - linearised, 0) * _PRIOR_PERSONS / (_PRIOR_PERSONS + events)
            rows = cells.people @ (hit + miss)
            persons = np.nan_to_num(np.round(rows * (cells.weight_sq @ (hit + miss)) / (kish * total**2), 9))
        unseen = np.where(value < 0.5, _heavier(cells, hit, miss), _heavier(cells, miss, hit))
        return np.nan_to_num(1 / np.where(scale > 0, linearised, kish * unseen), posinf=0), persons


def _heavier(cells: Totals, side: Any, other: Any) -> float:
    """How many times heavier one side's people are in the whole table, if weights follow the outcome."""
    own, rest = ((cells.weight_sq @ mask).sum() / (cells.weight @ mask).sum() for mask in (side, other))
    return float(own / rest) if own > _LOPSIDED * rest else 1.0


def products(person: Any, weight: Any, codes: Any, size: int, columns: Any, width: int) -> Floats:
    """(size, width, width): for each code, the sum over persons of their weights in each two columns, multiplied."""
    ids, example = combine([(codes, size), (person, int(person.max(initial=0)) + 1)])
    own = {column: np.bincount(ids, weight * (columns == column)) for column in np.flatnonzero(np.bincount(columns))}
    found, code = np.zeros((size, width, width)), codes[example]
    for one, other in combinations_with_replacement(own, 2):
        found[:, one, other] = found[:, other, one] = np.bincount(code, own[one] * own[other], size)
    return found


def count_persons(person: Any, codes: Any, size: int) -> NDArray[np.int64]:
    """How many different persons have each code."""
    _, example = combine([(codes, size), (person, int(person.max(initial=0)) + 1)])
    return np.bincount(codes[example], minlength=size)
