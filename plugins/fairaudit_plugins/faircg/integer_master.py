"""The integer master on SCIP: the best rule set among a few columns, with exact predictions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pyscipopt import ExprCons, quicksum

from fairaudit_plugins.faircg.budget import Budget
from fairaudit_plugins.faircg.coverage import Clause
from fairaudit_plugins.faircg.formulation import Formulation
from fairaudit_plugins.faircg.partition import Partition
from fairaudit_plugins.faircg.scip import new_model, optimize


def solve_integer_master(
    problem: Formulation,
    columns: Sequence[Clause],
    incumbent: Sequence[Clause],
    budget: Budget,
    verbose: bool = False,
) -> list[list[Clause]]:
    """The rule sets that SCIP found, best first, from the incumbent and the first columns that fit the budget.

    They meet the linear rows to SCIP's tolerance, and know nothing of the rows that a rule has to itself. So the
    caller must check them on exact counts.
    """
    coverage, rows = problem.coverage, problem.linear_rows().per(problem.unit)
    offered = list(dict.fromkeys(problem.admitted([*incumbent, *columns])))[: len(incumbent) + budget.mip_columns]
    # The same rules give the same prediction, so here one part may hold both labels and every group.
    partition = Partition(coverage, np.where(rows.on_union.any(axis=0), 0, -1))
    rules = [rule for rule in offered if partition.refine(coverage.covers([rule])[0], budget.mip_parts)]
    sizes = np.array([1 + len(rule) for rule in rules])
    on_u = np.array([partition.weigh(row) for row in rows.on_union])
    on_w = rows.on_sum @ coverage.table.count(coverage.covers(rules)).T
    on_w[0] += problem.charge / problem.unit * sizes

    model = new_model(budget.mip_nodes, verbose)
    w = [model.addVar(vtype="B") for _ in rules]
    model.addCons(_dot(sizes, w) <= problem.complexity)
    u = [
        _prediction(model, [w[k] for k in np.flatnonzero(members)], column, problem.max_rules)
        for members, column in zip(partition.members, on_u.T, strict=True)
    ]
    objective, *shares = (_dot(row, u + w) for row in np.hstack([on_u, on_w]))
    model.setObjective(objective + rows.missed)
    feet = {inequality: model.addVar(lb=None) for inequality in np.unique(rows.inequality[1:])}
    for i, share in enumerate(shares, start=1):
        ends = (None if np.isinf(end) else end for end in (rows.low[i], rows.high[i]))
        model.addCons(ExprCons(share - rows.scale[i] * feet[rows.inequality[i]], *ends))
    if np.isfinite(cutoff := problem.objective(incumbent)):
        model.setObjlimit(cutoff / problem.unit)
    optimize(model, budget.expired)
    return [[rule for rule, x in zip(rules, w, strict=True) if found[x] > 0.5] for found in model.getSols()]


def _prediction(model: Any, covering: list[Any], column: Any, max_rules: int) -> Any:
    """The OR of some binary variables. A side that the objective alone enforces needs no row."""
    if len(covering) < 2:
        return quicksum(covering)
    u, s = model.addVar(vtype="B"), quicksum(covering)
    if column[1:].any() or column[0] < 0:
        model.addCons(u <= s)
    if column[1:].any() or column[0] > 0:
        model.addCons(s <= min(len(covering), max_rules) * u)
    return u


def _dot(coefficients: Any, variables: list[Any]) -> Any:
    return quicksum(a * x for a, x in zip(coefficients.tolist(), variables, strict=True) if a)
