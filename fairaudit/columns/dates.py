"""Dates written as text. The order of day and month is read from the column, and never guessed."""

import re
from collections.abc import Sequence

import pandas as pd

from fairaudit.columns.numbers import BadCell

#: What follows the day in a timestamp, in a syntax that Python and DuckDB share.
TIME_OF_DAY = r"[ T]\d\d?:\d\d.*"

_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:?\d\d)?)?)?")
_LOCAL = re.compile(
    r"(\d\d?([/.-])\d\d?\2\d\d(\d\d)?|\d{4}([/.-])\d\d?\4\d\d?|\d\d?[ -][A-Za-z]{3,9}[ -]\d\d(\d\d)?"
    r"|[A-Za-z]{3,9} \d\d?, \d{4})( \d\d?:\d\d.*)?"
)
#: Where a date is expected, this is a spreadsheet's count of days, from 1927 to 2091.
SERIAL = re.compile(r"[1-6]\d{4}(\.\d+)?")
# With the year first or the month in letters, a date shows its own order.
_EVIDENT = re.compile(r"^\d{4}|[A-Za-z]")
_ORDERS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"),
    *("%y %m %d", "%d %m %y", "%m %d %y", "%d %b %y"),
)
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def looks_like_date(text: str) -> bool:
    return bool(_ISO.fullmatch(text) or _LOCAL.fullmatch(text))


def date_order(name: str, texts: Sequence[str]) -> str | None:
    """The one order of day, month and year that reads a column's dates. None where they are all ISO."""
    days = list(dict.fromkeys(re.sub(TIME_OF_DAY, "", text) for text in texts if not _ISO.fullmatch(text)))
    if not days:
        return None
    likely = [order for order in _ORDERS if not _read(days[:20], order).hasnans]
    readings = {order: dates for order in likely if not (dates := _read(days, order)).hasnans}
    for order, dates in readings.items():
        if all(dates.equals(other) for other in readings.values()):
            return order
    raise BadCell(name, days[0], "settle the order of day, month and year", "Write its dates as 2024-01-31")


def read_dates(name: str, texts: Sequence[str], order: str | None = None) -> pd.DatetimeIndex:
    """Distinct texts as dates in UTC. Those that are not ISO are in this ``order``, or else in the column's own."""
    iso = [text if _ISO.fullmatch(text) else None for text in texts]
    dates = pd.Series(pd.to_datetime(iso, format="ISO8601", utc=True, errors="coerce").tz_localize(None).as_unit("us"))
    if serials := {i: float(text) for i, text in enumerate(texts) if SERIAL.fullmatch(text)}:
        dates.iloc[list(serials)] = pd.to_datetime(list(serials.values()), unit="D", origin="1899-12-30").round("s")
    left = [i for i, text in enumerate(texts) if not iso[i] and _LOCAL.fullmatch(text)]
    if not order or all(_EVIDENT.search(re.sub(TIME_OF_DAY, "", texts[i])) for i in left):
        order = date_order(name, [texts[i] for i in left])
    for time in _TIMES:
        if left:
            dates.iloc[left] = read = _read([texts[i] for i in left], f"{order}{time}")
            left = [i for i, unread in zip(left, read.isna(), strict=True) if unread]
    if dates.hasnans:
        form = pd.Timestamp(2024, 1, 31).strftime(order.replace(" ", "/") if order else "%Y-%m-%d")
        raise BadCell(name, texts[dates.isna().argmax()], f"hold dates such as {form}", "Correct it, or leave it empty")
    return pd.DatetimeIndex(dates)


def _read(texts: Sequence[str], form: str) -> pd.DatetimeIndex:
    spaced = [re.sub(r"[/.,\s-]+", " ", text) for text in texts]
    return pd.to_datetime(spaced, format=form, errors="coerce").as_unit("us")
