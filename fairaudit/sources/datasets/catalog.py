"""What is known of each named data set without reading it."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Download:
    """A published file and its SHA-256. `member` is the table's path where the file is a zip archive."""

    url: str
    sha256: str
    member: str | None = None


@dataclass(frozen=True)
class DatasetInfo:
    """A named data set. `rows` and `positives` are its counts once prepared, which every copy must match.

    `sensitive` lists the attributes that it can be loaded by, the default first. `outcome` words the
    negative and the positive label so that each follows "people who".
    """

    name: str
    summary: str
    rows: int
    positives: int
    label: str
    outcome: tuple[str, str]
    sensitive: tuple[str, ...]
    favorable: Literal["positive", "negative"]
    credit: str
    file: str
    download: Download | None = None


_UCI = "https://archive.ics.uci.edu"
_UCI_TERMS = "UCI Machine Learning Repository, CC BY 4.0"

_CATALOG = (
    DatasetInfo(
        name="adult",
        summary="US incomes, 1994",
        rows=32_561,
        positives=7_841,
        label="income_over_50k",
        outcome=("earned $50,000 or less", "earned over $50,000"),
        sensitive=("sex", "race"),
        favorable="positive",
        credit=f"Becker and Kohavi, Adult. {_UCI_TERMS}.",
        file="adult.data",
    ),
    DatasetInfo(
        name="bank",
        summary="Deposits sold by phone",
        rows=41_188,
        positives=4_640,
        label="subscribed",
        outcome=("did not subscribe", "subscribed"),
        sensitive=("age",),
        favorable="positive",
        credit=f"Moro, Cortez and Rita, Bank Marketing. {_UCI_TERMS}.",
        file="bank-additional-full.csv",
        download=Download(
            f"{_UCI}/ml/machine-learning-databases/00222/bank-additional.zip",
            "a607b5edab6c6c75ce09c39142a77702c38123bd5aa7ae89a63503bbe17d65cd",
            member="bank-additional/bank-additional-full.csv",
        ),
    ),
    DatasetInfo(
        name="compas",
        summary="Reoffending in Florida",
        rows=5_278,
        positives=2_483,
        label="two_year_recid",
        outcome=("did not reoffend", "reoffended"),
        sensitive=("race", "sex"),
        favorable="negative",
        credit="ProPublica, compas-analysis on GitHub. It has no open licence.",
        file="compas-scores-two-years.csv",
        download=Download(
            "https://raw.githubusercontent.com/propublica/compas-analysis/"
            "bafff5da3f2e45eca6c2d5055faad269defd135a/compas-scores-two-years.csv",
            "c451db85908b2f7fef1d83203bedf6b71ecda0d5af468d82ae62178f91d0cc7d",
        ),
    ),
    DatasetInfo(
        name="default",
        summary="Credit card defaults",
        rows=30_000,
        positives=6_636,
        label="defaulted",
        outcome=("did not default", "defaulted"),
        sensitive=("sex",),
        favorable="negative",
        credit=f"Yeh, Default of Credit Card Clients. {_UCI_TERMS}.",
        file="default_of_credit_card_clients.csv",
        download=Download(
            f"{_UCI}/static/public/350/data.csv",
            "45bcf4df62ff2e237a74eb155cabfb4bbbc171219a0637daef44fdad07503dd0",
        ),
    ),
    DatasetInfo(
        name="german",
        summary="Credit risk",
        rows=1_000,
        positives=300,
        label="bad_risk",
        outcome=("were a good credit risk", "were a bad credit risk"),
        sensitive=("age", "sex"),
        favorable="negative",
        credit=f"Hofmann, Statlog (German Credit Data). {_UCI_TERMS}.",
        file="german.data",
    ),
)

DATASETS: dict[str, DatasetInfo] = {info.name: info for info in _CATALOG}
