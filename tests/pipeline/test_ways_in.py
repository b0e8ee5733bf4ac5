"""One table gives one answer, whichever way it comes in."""

import json
import math
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest

import fairaudit
from fairaudit.sources import tally

ROWS = 400


def drawn(seed):
    """A table, and an audit of it as keywords and as flags."""
    rng = np.random.default_rng(seed)
    precision = ("float32", "float16", "float64")[seed % 3]
    table = pd.DataFrame(
        {
            "sex": rng.choice(
                ["F", "f ", "M", "Prefer not to say", "X9", None], ROWS, p=[0.3, 0.1, 0.45, 0.05, 0.05, 0.05]
            ),
            "ratio": rng.choice([0.1, 0.3, 0.5, 0.9, -999, np.nan], ROWS, p=[0.2, 0.3, 0.2, 0.2, 0.05, 0.05]),
            "y": rng.choice(["Yes", "y", "No", "NA", None], ROWS, p=[0.3, 0.1, 0.5, 0.05, 0.05]),
            "s": np.where(rng.random(ROWS) < 0.05, -999, rng.integers(1, 10, ROWS) / 10),
            "tier": rng.choice(["A", "B", "C"], ROWS),
            "w": rng.integers(0, 9, ROWS) / (1 if seed % 2 else 4),
        }
    )
    amount = ("count", "weight") if seed % 2 else ("weight", "count")
    keywords = {"missing": {"sex": "X9", "ratio": -999, "s": -999}, "cuts": {"ratio": [0.3]}, "favorable": "positive"}
    flags = ["--label", "y", "--sensitive", "sex", "--sensitive", "ratio:0.3", f"--{amount[0]}", "w", "--score", "s"]
    flags += ["--missing", "sex=X9", "--missing", "ratio=-999", "--missing", "s=-999", "--favorable", "positive"]
    cut = [("threshold", 0.7), ("top", "30%")][seed // 3 % 2]
    keywords |= {cut[0]: cut[1]}
    return table, precision, "count" if seed % 2 else "sample_weight", keywords, [*flags, f"--{cut[0]}", cut[1]]


def essence(document):
    return {"models": document["models"], "options": document["options"]} | {
        part: document["data"][part] for part in ("rows", "people", "label", "markers")
    }


def assert_same(found, expected, place=""):
    if isinstance(expected, dict):
        assert found.keys() == expected.keys(), place
        for key in expected.keys() - {"score_range"}:
            assert_same(found[key], expected[key], f"{place}/{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), place
        for i, pair in enumerate(zip(found, expected, strict=True)):
            assert_same(*pair, f"{place}/{i}")
    elif isinstance(expected, float):
        # A cut-off by rank is a score, in the precision that it was stored in.
        assert math.isclose(found, expected, rel_tol=1e-3 if "cutoff" in place else 1e-9, abs_tol=1e-12), place
    else:
        assert found == expected, place


@pytest.mark.parametrize("seed", range(6))
def test_every_way_in_gives_one_result(seed, run, monkeypatch):
    table, precision, amount, keywords, flags = drawn(seed)
    narrow = table.astype({"s": precision, "ratio": precision})

    def in_python(frame, **more):
        columns = {"sensitive_features": frame[["sex", "ratio"]], amount: frame["w"]}
        return essence(fairaudit.audit_scores(frame["y"], frame["s"], **columns, **keywords, **more).to_dict())

    def from_file(path, **more):
        return essence(fairaudit.audit_file(path, config="plan.toml", **more).to_dict())

    expected = in_python(table)
    selected = (table["s"] >= 0.7) * (table["w"] if amount == "count" else 1)
    assert "top" in keywords or expected["models"][0]["selected"] == selected.sum()

    table.to_csv("t.csv", index=False)
    table.to_csv("european.csv", index=False, sep=";", decimal=",")
    table.to_excel("t.xlsx", index=False)
    narrow.to_parquet("t.parquet")
    by_command = json.loads(run("report", "t.parquet", *flags, "--json", "-").out)
    Path("plan.toml").write_text(by_command["plan"])
    ways = {"command": essence(by_command)} | {
        path: from_file(path) for path in ("t.csv", "european.csv", "t.xlsx", "t.parquet")
    }
    ways["narrow pandas"] = in_python(narrow)
    ways["shuffled"] = in_python(narrow.sample(frac=1, random_state=seed))
    ways["Polars"] = in_python(pl.read_parquet("t.parquet"))
    ways["Dask"] = in_python(dd.from_pandas(narrow, npartitions=3))
    ways["by row"] = in_python(narrow, features=narrow[["tier"]], proxies=True)
    ways |= {f"{path} by row": from_file(path, proxies=True) for path in ("european.csv", "t.parquet")}
    monkeypatch.setattr(tally, "EXACT_ROWS", 10)
    ways |= {f"large {path}": from_file(path) for path in ("t.csv", "european.csv", "t.parquet")}
    ways["large Dask"] = in_python(dd.from_pandas(narrow, npartitions=3))
    for way, found in ways.items():
        found["options"].pop("proxies", None)
        assert_same(found, expected, way)


def test_the_rows_order_changes_no_search_and_no_study():
    rows = fairaudit.load_dataset("german").frame
    label, group = rows.columns[-1], rows.columns[-2]

    def studied(frame):
        features = frame.drop(columns=[label, group])
        options = {"learners": "lr", "epsilons": 0.1, "folds": 2, "n_jobs": 1, "random_state": 3}
        return fairaudit.compare(features, frame[label], sensitive_features=frame[group], **options)

    shuffled = rows.sample(frac=1, random_state=0)
    first, second = studied(rows), studied(shuffled)
    assert {"proxies", "subgroups"} <= first.analyses.keys()
    assert first.to_dict() == second.to_dict()
    assert first.predictions.loc[shuffled.index].to_numpy().tolist() == second.predictions.to_numpy().tolist()


@pytest.mark.parametrize("more", [[], ["--proxies"]], ids=["streamed", "by row"])
def test_totals_among_counts_are_refused_until_they_are_left_out(more, run):
    rows = [(g, p, n, i % 2) for i, (g, p, n) in enumerate(zip("aabb", (1, 0, 1, 0), (50, 50, 20, 80), strict=True))]
    table = pd.DataFrame([*rows[:2], ("Total", 1, 70, 0), *rows[2:]], columns=["g", "p", "n", "x"])
    table.to_csv("t.csv", index=False)
    audit = ["report", "t.csv", "--sensitive", "g", "--prediction", "p", "--count", "n", *more]
    assert "count people twice. Leave them out with --where 'g!=Total'" in run(*audit).err
    assert json.loads(run(*audit, "--where", "g!=Total", "--json", "-").out)["data"]["people"] == 200
    with pytest.raises(fairaudit.InputError, match="count people twice"):
        fairaudit.audit(None, table["p"], sensitive_features=table["g"], count=table["n"])


def test_a_large_parquet_file_sorted_by_a_control_is_read_as_an_unsorted_one(tmp_path, monkeypatch):
    monkeypatch.setattr(tally, "EXACT_ROWS", 100)
    monkeypatch.setattr(tally, "SAMPLE_ROWS", 100)
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"g": rng.choice(["a", "b"], 3000), "job": rng.choice(list("xyz"), 3000), "s": rng.random(3000)}
    )
    found = []
    for rows in (table, table.sort_values("job")):
        rows.to_parquet(tmp_path / "t.parquet")
        audit = fairaudit.audit_file(tmp_path / "t.parquet", sensitive="g", control="job", score="s", threshold=0.5)
        found.append(audit.to_dict()["analyses"]["strata"])
    assert found[0] == found[1]


BIG = 2**53


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        (pd.Series(pd.arrays.ArrowExtensionArray(pl.Series([1.0, 1.0, 2.0, np.nan]).to_arrow())), {"1": 2, "2": 1}),
        (np.ma.array([1, 1, 2, 7], mask=[0, 0, 0, 1]), {"1": 2, "2": 1}),
        (np.ma.array(["a", "a", "b", "c"], mask=[0, 0, 0, 1]), {"a": 2, "b": 1}),
        (pl.Series([BIG, BIG, BIG + 1, None]), {str(BIG): 2, str(BIG + 1): 1}),
        (pl.Series([BIG, BIG, BIG + 1, None]).to_arrow(), {str(BIG): 2, str(BIG + 1): 1}),
        ([BIG, BIG, BIG + 1, None], {str(BIG): 2, str(BIG + 1): 1}),
        (np.array([0.1, 0.1, 0.7, np.nan], dtype="float32"), {"0.1": 2, "0.7": 1}),
        (pl.LazyFrame({"g": ["a", "a", "b", None]}), {"a": 2, "b": 1}),
    ],
)
@pytest.mark.filterwarnings("error")
def test_nulls_are_unknown_and_values_stay_distinct_in_any_container(groups, expected):
    result = fairaudit.audit(None, [1, 0, 1, 0], sensitive_features=groups)
    assert result.groups["n"].droplevel(0).to_dict() == expected
    assert result.unknown.tolist() == [1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["german", "--skip-rows", "1"], "--skip-rows says how to read a file"),
        (["german", "--score", "credit_amount", "--top", "2", "--top", "4"], "--top is given more than once"),
        (["german", "--score", "credit_amount", "--threshold", "2", "--threshold", "4"], "--threshold takes one value"),
        (["german", "--score", "credit_amount", "--threshold", "credit_amuont=2"], "Did you mean 'credit_amount'"),
    ],
)
def test_an_option_is_never_dropped_in_silence(arguments, message, run):
    done = run("report", *arguments)
    assert done.code == 2 and message in done.err


def test_advice_is_in_the_callers_own_terms(run):
    groups = ["Male", "Male.", "Female", "Female"] * 5
    pd.DataFrame({"g": groups, "p": [0, 1] * 10}).to_csv("t.csv", index=False)
    assert "--punctuation merge" in run("report", "t.csv", "--sensitive", "g", "--prediction", "p").err
    with pytest.raises(fairaudit.InputError, match="punctuation='merge'") as raised:
        fairaudit.sp_gap(None, [0, 1] * 10, sensitive_features=groups)
    assert "--" not in str(raised.value)
    assert fairaudit.sp_gap(None, [0, 1] * 10, sensitive_features=groups, punctuation="merge") == 0
    for column in (groups, np.linspace(0, 1, 40)):
        with pytest.raises(fairaudit.InputError, match=r"^(?!.*(\w=|--)).*(Change those values|pandas\.cut)"):
            fairaudit.learner("lr").fit(
                {"x": range(len(column))}, np.arange(len(column)) % 2, sensitive_features=column
            )
