"""Turn each published file into a table of features, sensitive attributes and a 0/1 label, which is last."""

from collections.abc import Callable
from typing import IO

import pandas as pd

_ADULT_COLUMNS = [
    "age", "workclass", "fnlwgt", "education", "education_num", "marital_status", "occupation",
    "relationship", "race", "sex", "capital_gain", "capital_loss", "hours_per_week", "native_country",
    "income",
]  # fmt: skip

_COMPAS_COLUMNS = {
    "race": "race",
    "sex": "sex",
    "age": "age",
    "juv_fel_count": "juvenile_felonies",
    "juv_misd_count": "juvenile_misdemeanors",
    "juv_other_count": "juvenile_other",
    "priors_count": "priors_count",
    "c_charge_degree": "charge_degree",
    "two_year_recid": "two_year_recid",
}

# By position: the repository's CSV heads these X1 to X23, and its workbook gives them names.
_DEFAULT_COLUMNS = [
    "id", "credit_limit", "sex", "education", "marital_status", "age",
    *(f"{kind}_{month}" for kind in ("payment_delay", "bill_amount", "paid_amount") for month in range(1, 7)),
    "defaulted",
]  # fmt: skip

# Each column in the file's order, with the meaning of its codes. A number has none.
_GERMAN_COLUMNS: dict[str, dict[str, str]] = {
    "checking_account": {
        "A11": "overdrawn",
        "A12": "under 200 DM",
        "A13": "200 DM or more",
        "A14": "no account",
    },
    "duration_months": {},
    "credit_history": {
        "A30": "nothing owed",
        "A31": "repaid at this bank",
        "A32": "repaying on time",
        "A33": "late in the past",
        "A34": "critical or owed elsewhere",
    },
    "purpose": {
        "A40": "new car",
        "A41": "used car",
        "A42": "furniture",
        "A43": "radio or TV",
        "A44": "appliances",
        "A45": "repairs",
        "A46": "education",
        "A48": "retraining",
        "A49": "business",
        "A410": "other",
    },
    "credit_amount": {},
    "savings": {
        "A61": "under 100 DM",
        "A62": "100 to 499 DM",
        "A63": "500 to 999 DM",
        "A64": "1000 DM or more",
        "A65": "none known",
    },
    "employed_for": {
        "A71": "unemployed",
        "A72": "under 1 year",
        "A73": "1 to 3 years",
        "A74": "4 to 6 years",
        "A75": "7 years or more",
    },
    "installment_rate": {},
    "sex": {"A91": "male", "A92": "female", "A93": "male", "A94": "male", "A95": "female"},
    "other_debtors": {"A101": "nobody", "A102": "co-applicant", "A103": "guarantor"},
    "residence_since": {},
    "property": {
        "A121": "real estate",
        "A122": "savings plan or life insurance",
        "A123": "car or other",
        "A124": "none known",
    },
    "age": {},
    "other_installments": {"A141": "bank", "A142": "stores", "A143": "no plan"},
    "housing": {"A151": "rented", "A152": "owned", "A153": "rent-free"},
    "existing_credits": {},
    "job": {
        "A171": "unemployed or unskilled non-resident",
        "A172": "unskilled",
        "A173": "skilled",
        "A174": "manager or self-employed",
    },
    "dependants": {},
    "telephone": {"A191": "no", "A192": "yes"},
    # The UCI code book has these two the wrong way round (Grömping, 2019).
    "foreign_worker": {"A201": "no", "A202": "yes"},
    "risk": {},
}


def _adult(file: IO[bytes], sensitive: str) -> pd.DataFrame:
    table = pd.read_csv(file, names=_ADULT_COLUMNS, skipinitialspace=True, na_values=["?"])
    table["income_over_50k"] = (table.pop("income") == ">50K").astype("int64")
    return table.drop(columns="fnlwgt")


def _bank(file: IO[bytes], sensitive: str) -> pd.DataFrame:
    table = pd.read_csv(file, sep=";").rename(columns=lambda name: name.replace(".", "_"))
    table["age"] = table["age"].between(30, 60).map({True: "30 to 60", False: "under 30 or over 60"})
    table["subscribed"] = (table.pop("y") == "yes").astype("int64")
    return table.drop(columns="duration")


def _compas(file: IO[bytes], sensitive: str) -> pd.DataFrame:
    table = pd.read_csv(file)
    kept = (
        table["days_b_screening_arrest"].between(-30, 30)
        & (table["is_recid"] != -1)
        & (table["c_charge_degree"] != "O")
        & table["race"].isin(["African-American", "Caucasian"])
    )
    table = table.loc[kept, list(_COMPAS_COLUMNS)].rename(columns=_COMPAS_COLUMNS).reset_index(drop=True)
    table["charge_degree"] = table["charge_degree"].map({"F": "felony", "M": "misdemeanor"})
    return table


def _default(file: IO[bytes], sensitive: str) -> pd.DataFrame:
    table = pd.read_csv(file).set_axis(_DEFAULT_COLUMNS, axis="columns")
    table["sex"] = table["sex"].map({1: "male", 2: "female"})
    schooling = {1: "graduate school", 2: "university", 3: "high school"}
    table["education"] = table["education"].map(schooling).fillna("other")
    table["marital_status"] = table["marital_status"].map({1: "married", 2: "single"}).fillna("other")
    return table.drop(columns="id")


def _german(file: IO[bytes], sensitive: str) -> pd.DataFrame:
    table = pd.read_csv(file, sep=" ", names=list(_GERMAN_COLUMNS))
    for name, meanings in _GERMAN_COLUMNS.items():
        if meanings:
            table[name] = table[name].map(meanings)
    table["bad_risk"] = (table.pop("risk") == 2).astype("int64")
    if sensitive == "sex":
        return table
    table["age"] = (table["age"] <= 25).map({True: "25 or under", False: "over 25"})
    return table.drop(columns="sex")


RECIPES: dict[str, Callable[[IO[bytes], str], pd.DataFrame]] = {
    "adult": _adult,
    "bank": _bank,
    "compas": _compas,
    "default": _default,
    "german": _german,
}
