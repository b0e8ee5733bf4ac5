"""Mark the rules of a learned model that lean on a sensitive column, or on a strong proxy for one."""

from collections.abc import Collection, Sequence

from fairaudit.analyses.result import Result
from fairaudit.wording import listed


def mark_proxies(
    features_per_row: Sequence[Collection[str]], proxies: Result | None, sensitive_names: Collection[str]
) -> list[str]:
    """For each rule, given the columns that it reads, what it leans on; or ``""`` if nothing."""
    stands_for: dict[str, list[str]] = {}
    for row in proxies.to_dict()["features"] if proxies else ():
        if row["strength"] == "strong":
            stands_for.setdefault(row["feature"], []).append(row["attribute"])
    marks = {name: f"{name}, a strong proxy for {listed(own)}" for name, own in stands_for.items()}
    marks |= {name: f"{name}, a sensitive column" for name in sensitive_names}
    leaning = ("; ".join(marks[name] for name in names if name in marks) for names in features_per_row)
    return [text and f"reads {text}" for text in leaning]
