import numpy as np
import pytest

from fairaudit.metrics import METRICS
from support.constraints import KINDS, Terms

ALL = [*KINDS, *(Terms({key: 0.4}) for key in METRICS), Terms()]


def draws(count, rows=40):
    rng = np.random.default_rng(0)
    for _ in range(count):
        y, predicted = rng.random((2, rows)) < rng.uniform(0.2, 0.7, (2, 1))
        yield y, predicted & (rng.random() < 0.95), rng.choice(np.arange(-1, 4), rows, p=rng.dirichlet([3] * 5))


def selected_of(cells):
    return cells[..., 1::-1]


@pytest.mark.parametrize("terms", ALL, ids=str)
def test_it_holds_exactly_where_the_rows_say_so(terms):
    verdicts = set()
    for y, predicted, groups in draws(80):
        constraint = terms.bind(y, groups, 4)
        cells = constraint.cells(y, predicted, groups)
        assert constraint.holds(cells) == terms.met(y, groups, predicted)
        assert (constraint.cells_of(selected_of(cells)) == cells).all()
        assert constraint.gap(np.array([cells, cells])).tolist() == [constraint.gap(cells)] * 2
        if constraint.holds(cells) and terms.limits:
            assert constraint.gap(cells) == constraint.figures(cells)[0]
        verdicts.add(bool(constraint.holds(cells)))
    assert verdicts == ({True, False} if terms != Terms() else {True})


@pytest.mark.parametrize("terms", ALL, ids=str)
def test_the_linear_rows_hold_where_it_does_and_their_costs_are_their_slopes(terms):
    rng = np.random.default_rng(1)
    for y, predicted, groups in draws(30):
        constraint = terms.bind(y, groups, 4)
        constraint = constraint.anticipating([rng.uniform(0, 0.03, len(one.active)) for one in constraint])
        cells = constraint.cells(y, predicted, groups)
        selected = selected_of(cells)
        rows = constraint.linear_rows(None if constraint.linear else selected)
        if np.isfinite(constraint.gap(cells)):
            assert (rows.excess(selected) <= 1e-12).all() == constraint.holds(cells)
        multipliers, step = rng.random(len(rows)), rng.integers(3, size=selected.shape)
        change = multipliers @ (rows.excess(selected + step) - rows.excess(selected))
        assert (rows.costs(multipliers) * step).sum() == pytest.approx(change)


def test_a_tangent_follows_a_rate_that_is_not_linear():
    y, predicted, groups = next(draws(1, rows=40_000))
    constraint = Terms({"cuae": 0.1}).bind(y, groups, 4)
    selected = selected_of(constraint.cells(y, predicted, groups))
    moved = selected + np.array([5, -5])
    exact = np.concatenate([one.rates(constraint.cells_of(moved)) for one in constraint])
    assert len(constraint.linear_rows()) == 0
    assert constraint.linear_rows(selected).rates(moved) == pytest.approx(exact, abs=1e-5)


def test_tightening_moves_every_limit_but_not_the_share():
    y, _, groups = next(draws(1))
    constraint = Terms({"impact": 0.2, "eodds": 0.1}, top=0.25).bind(y, groups, 4)
    assert str(constraint.tightened(0.5)) == "impact ratio ≥ 0.9, eodds gap ≤ 0.05, selecting 25%"
    assert [one.epsilon for one in constraint.tightened(0.5)] == [0.1, 0.05, 0.05, constraint.inequalities[-1].epsilon]


def test_a_drift_tightens_one_side_only():
    y, groups = np.tile([0, 1], 10), np.repeat([0, 1], 10)
    constraint = Terms({"sp": 0.2}).bind(y, groups, 2).anticipating([np.array([0.3, 0])])
    ahead = [lead for lead in range(-5, 6) if constraint.holds(np.array([[5 + lead, 0, 5 - lead, 0], [5, 0, 5, 0]]))]
    assert ahead == [-2, -1]


def test_on_other_rows_the_same_groups_stay_aside():
    y, groups = np.tile([0, 1], 22), np.repeat([0, 1, 2], [20, 20, 4])
    constraint = Terms({"sp": 0.1}, top=0.5, min_group_rows=15).bind(y, groups, 3).on_rows(y[::4], groups[::4])
    gap, share = constraint.inequalities
    assert (gap.set_aside.tolist(), gap.rows.tolist()) == ([False, False, True], [5, 5, 1])
    assert 11 * (share.centre + share.epsilon) == pytest.approx(6)
