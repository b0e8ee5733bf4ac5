"""The paths for large data, on small data with the limits lowered."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from fairaudit.columns.roles import Key
from fairaudit.core.counts import Counts
from fairaudit.core.interpret import interpret
from fairaudit.errors import InputError
from fairaudit.sources import tally
from fairaudit.sources.engine import Parameters, database
from fairaudit.sources.grid import FINEST, Grid
from fairaudit.spec import Spec
from support.tables import Table, counted

ROWS = 40_000
KEYS = [Key("sensitive", "g"), Key("label", "y"), Key("score", "s")]
SHAPES = {
    "uniform": lambda rng: rng.random(ROWS),
    "skewed": lambda rng: rng.lognormal(0, 6, ROWS),
    "sorted": lambda rng: np.sort(rng.normal(size=ROWS)),
    "half tied": lambda rng: np.where(rng.random(ROWS) < 0.5, 0.3, rng.random(ROWS)),
    "some infinite": lambda rng: np.where(rng.random(ROWS) < 0.001, -np.inf, rng.random(ROWS)),
    "far from zero": lambda rng: 1e9 + rng.random(ROWS),
    "unknown at first": lambda rng: np.where(np.arange(ROWS) < 3_000, np.nan, rng.random(ROWS)),
}


@pytest.fixture(autouse=True)
def low_limits(monkeypatch):
    monkeypatch.setattr(tally, "EXACT_ROWS", 1_000)
    monkeypatch.setattr(tally, "SAMPLE_ROWS", 2_000)


def scored(scores, tmp_path):
    rng = np.random.default_rng(1)
    chance = pd.Series(scores).rank(pct=True).fillna(0.5)
    frame = pd.DataFrame({"g": rng.choice(["a", "b"], ROWS), "y": rng.random(ROWS) < chance, "s": scores})
    frame = frame.assign(w=rng.integers(1, 9, ROWS) / 4, model=rng.choice(["m", "n"], ROWS, p=[0.2, 0.8]))
    frame.to_parquet(tmp_path / "d.parquet")
    return frame, Table(tmp_path / "d.parquet")


def decisions(counts, spec):
    """For each model, how it selected and the weight of each group, label and decision."""
    found = []
    for model in interpret(counts, spec).models:
        people = model.people
        cells = pd.Series(people.totals.weight).groupby([people.attributes[0].codes, people.label, model.predicted])
        found.append((replace(model.selection, score_range=None), cells.sum().to_dict()))
    return found


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("rule", ["threshold", "top people", "top share", "median", "lowest"])
def test_rounded_scores_leave_every_decision_exact(shape, rule, tmp_path):
    frame, table = scored(SHAPES[shape](np.random.default_rng(0)), tmp_path)
    spec = {
        "threshold": Spec(threshold=frame["s"].iloc[-5_000]),
        "top people": Spec(top=777),
        "top share": Spec(top=0.31),
        "median": Spec(median=True),
        "lowest": Spec(top=777, lowest=True),
    }[rule]
    keys = [*KEYS[:2], Key("score", "s", marks=spec.threshold.everywhere), Key("weight", "w")]
    counts, exact = table.source.count(keys, spec), Counts.by_row({key: frame[key.name] for key in keys})
    [(how, cells)], [(exact_how, exact_cells)] = decisions(counts, spec), decisions(exact, spec)
    assert cells == exact_cells
    assert how == exact_how
    assert len(counts.totals.rows) < ROWS / 4
    assert "was rounded" in table.source.notes[0]

    rounded = pd.DataFrame({"y": counts.keys[keys[1]], "s": counts.keys[keys[2]]})
    rounded, frame = rounded.assign(w=counts.totals.weight).dropna(), frame.dropna()
    areas = [roc_auc_score(part["y"], part["s"].clip(lower=-1e9), sample_weight=part["w"]) for part in (rounded, frame)]
    assert areas[0] == pytest.approx(areas[1], abs=2e-4)


def test_each_stacked_model_has_its_own_exact_median(tmp_path):
    frame, table = scored(np.random.default_rng(0).random(ROWS), tmp_path)
    keys, spec = [*KEYS, Key("by", "model")], Spec(median=True)
    exact = Counts.of({key: frame[key.name] for key in keys})
    assert decisions(table.source.count(keys, spec), spec) == decisions(exact, spec)


def test_scores_with_few_values_stay_exact(tmp_path):
    frame, table = scored(np.random.default_rng(0).integers(300, 481, ROWS) / 1_000, tmp_path)
    counts = table.count([key := Key("score", "s", marks=(0.4,))])
    assert dict(zip(counts.keys[key], counts.totals.rows, strict=True)) == frame["s"].value_counts().to_dict()
    assert table.source.notes == []


def test_groups_that_the_first_rows_do_not_show_are_counted(tmp_path):
    frame = pd.DataFrame({"g": ["a", "b"] * 2_000 + ["c", None, "a", "A "], "h": ["x"] * 4_002 + ["y", None]})
    frame.to_parquet(tmp_path / "d.parquet")
    assert counted(tmp_path / "d.parquet", [Key("sensitive", "g"), Key("sensitive", "h")]) == {
        ("a", "x"): 2_000,
        ("b", "x"): 2_000,
        **dict.fromkeys([("c", "x"), (None, "x"), ("a", "y"), ("A", None)], 1),
    }


def test_the_grid_is_monotone_and_the_same_in_sql_and_numpy():
    rng = np.random.default_rng(0)
    values = np.sort(np.concatenate([rng.lognormal(0, 5, 5_000), -rng.random(500), [0, 5e-324]]))
    grid = Grid.fitting(values[1_000:-50], 256).split(1.0).divide(values[2_000], values[2_100], FINEST)
    parameters = Parameters()
    with database() as connection:
        connection.register("numbers", pd.DataFrame({"x": values}))
        sql = f"SELECT {grid.sql('x', parameters)} AS cell FROM numbers"
        in_sql = connection.execute(sql, parameters.values).df()["cell"]
    assert in_sql.is_monotonic_increasing
    assert in_sql.tolist() == grid.cells(values).tolist()


def test_an_identifier_is_refused_from_the_first_rows_unless_it_is_cut(tmp_path, monkeypatch):
    monkeypatch.setattr(tally, "SAMPLE_ROWS", 25_000)
    frame, table = scored(np.random.default_rng(0).random(ROWS), tmp_path)
    with pytest.raises(InputError, match=r"first 25,000 rows.*identifier\. Cut"):
        table.count([Key("sensitive", "s")])
    with pytest.raises(InputError, match="Give scores"):
        table.count([Key("prediction", "s")])
    bands = table.count([Key("sensitive", "s", (0.5,))])
    assert bands.totals.rows.tolist() == [(frame["s"] <= 0.5).sum(), (frame["s"] > 0.5).sum()]


def test_too_many_combinations_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(tally, "MOST_ENTRIES", 10_000)
    _, table = scored(np.maximum(np.arange(ROWS), 5_000), tmp_path)
    with pytest.raises(InputError, match="more than 10,000 combinations"):
        table.count([Key("sensitive", "s")])
