"""Dates written as text. The order of day and month is read from the column, and never guessed."""

import re
from collections.abc import Sequence

import pandas as pd

from fairaudit.errors import InputError
from fairaudit.sources.cells import quote

_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:?\d\d)?)?)?")
LOCAL_DATE = re.compile(
    r"(\d\d?([/.-])\d\d?\2\d\d(\d\d)?|\d{4}([/.])\d\d?\4\d\d?|\d\d?[ -][A-Za-z]{3,9}[ -]\d\d(\d\d)?"
    r"|[A-Za-z]{3,9} \d\d?, \d{4})( \d\d?:\d\d.*)?"
)
_DAYS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def read_dates(name: str, texts: Sequence[str]) -> pd.DatetimeIndex | None:
    """A column's distinct texts as dates, or None if they are something else."""
    if all(_ISO.fullmatch(text) for text in texts):
        dates = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce").tz_localize(None)
        return None if dates.hasnans else dates
    if not all(LOCAL_DATE.fullmatch(text) for text in texts):
        return None
    spaced = [re.sub(r"[/.,\s-]+", " ", text) for text in texts]
    parsed = (pd.to_datetime(spaced, format=day + time, errors="coerce") for day in _DAYS for time in _TIMES)
    readings = [dates for dates in parsed if not dates.hasnans]
    if readings and all(readings[0].equals(other) for other in readings):
        return readings[0]
    raise InputError(
        f"{quote(name)} holds dates such as {quote(texts[0])}, which do not settle the order of day, month and "
        "year. Write them as 2024-01-31, or pass the column to --drop or --as-text."
    )
