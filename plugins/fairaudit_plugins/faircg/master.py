"""The restricted master linear program, kept in SCIP's LP solver from round to round."""

from collections.abc import Callable, Sequence

import numpy as np
from pyscipopt import LP, SCIP_LPPARAM

from fairaudit.rules import Floats
from fairaudit_plugins.faircg.coverage import Clause
from fairaudit_plugins.faircg.formulation import Formulation
from fairaudit_plugins.faircg.partition import Partition
from fairaudit_plugins.faircg.pricing import Prices

#: The solver holds the GIL, so it runs this many pivots at a time, and at most this many times a solve.
_PIVOTS, _SLICES = 500, 20
_USED = 1e-7


class RestrictedMaster:
    """The LP over some of the rules. With s the sum of w over the rules that cover a row, and M = ⌊C/2⌋::

        minimise   row 0 of ``MasterRows`` + charge · Σ c w
        such that  Σ c w ≤ C,   the fairness rows,   u ≤ s ≤ M u,   0 ≤ u ≤ 1,   w ≥ 0

    Rows of one block that the rules cannot tell apart share one u. That loses nothing: sharing the part's
    duals equally among its rows gives an optimal dual solution of the LP with a u for every row. A new rule
    splits some parts, which adds rows to the LP, and the solver goes on from its last basis.

    Attributes:
        rules: The columns, in order.
        work: Pivots times parts, over all solves so far.
    """

    def __init__(self, problem: Formulation, generating: bool, max_parts: int) -> None:
        self.problem = problem
        self.rows = problem.linear_rows(generating).per(problem.unit)
        self.max_parts = max_parts
        self.work = 0
        self._start()

    def _start(self) -> None:
        problem, rows = self.problem, self.rows
        blocks = np.arange(len(problem.costs))
        self.partition = Partition(problem.coverage, np.where(rows.on_union.any(axis=0), blocks, -1))
        self.rules: list[Clause] = []
        self._w: list[int] = []
        self._u: list[int] = []
        self._sizes = np.zeros(0)
        self.lp = lp = LP()
        lp.setIntParam(SCIP_LPPARAM.LPITLIM, _PIVOTS)
        # LP row 0 is the complexity bound, so that fairness row i of ``rows`` is LP row i.
        lp.addRow([], -lp.infinity(), problem.complexity)
        for ends in np.column_stack([rows.low, rows.high])[1:].clip(-lp.infinity(), lp.infinity()):
            lp.addRow([], *ends)
        for inequality in np.unique(rows.inequality[rows.scale > 0]):
            lp.addCol([(i, -rows.scale[i]) for i in np.flatnonzero(rows.inequality == inequality)], lb=-lp.infinity())
        # Under ``top`` or a plugin's metric the empty set may be unfair. Costly slack then keeps the LP feasible.
        if np.isinf(problem.objective([])):
            for row in range(1, len(rows.inequality)):
                lp.addCols([[(row, 1.0)], [(row, -1.0)]], [problem.coverage.sizes.sum() / problem.unit] * 2)
        self._add_parts()

    @property
    def crowded(self) -> bool:
        """Whether the LP is near its limit on parts, and a good share of its rules are not in use."""
        return len(self.partition) > 0.6 * self.max_parts and len(self.rules) > 1.5 * len(self.used())

    def add(self, rules: Sequence[Clause]) -> int:
        """Add the rules that are new and keep the LP within ``max_parts``. Return how many there were."""
        problem = self.problem
        fresh = [rule for rule in dict.fromkeys(rules) if rule not in self.rules]
        covers = problem.coverage.covers(fresh)
        fitting = [i for i, cover in enumerate(covers) if self.partition.refine(cover, self.max_parts)]
        self._add_parts()
        first = len(self.rows.inequality)
        for index in fitting:
            size = 1 + len(fresh[index])
            cost, *shares = (self.rows.on_sum * problem.coverage.table.count(covers[index])).sum(axis=1)
            parts = np.flatnonzero(self.partition.members[:, len(self.rules)])
            entries = [(0, size), *((row, share) for row, share in enumerate(shares, start=1) if share)]
            entries += [(row, 1.0) for row in (first + 2 * parts[:, None] + (0, 1)).ravel().tolist()]
            self._w.append(self.lp.ncols())
            self.lp.addCol(entries, obj=cost + problem.charge / problem.unit * size)
            self.rules.append(fresh[index])
        return len(fitting)

    def _add_parts(self) -> None:
        """Give each new part its u and its two rows, and scale down the u of the part that it came from."""
        lp, partition, on_union = self.lp, self.partition, self.rows.on_union
        sizes = partition.weigh(np.ones(on_union.shape[1]))
        shares = [[(row, a) for row, a in enumerate(column) if row and a] for column in on_union.T.tolist()]
        costs = (on_union[0, partition.origins] * sizes).tolist()
        known = len(self._u)
        for part in np.flatnonzero(sizes[:known] != self._sizes).tolist():
            lp.chgObj(self._u[part], costs[part])
            for row, share in shares[partition.origins[part]]:
                lp.chgCoef(row, self._u[part], share * sizes[part])
        self._sizes = sizes
        new = range(known, len(partition))
        if not new:
            return
        self._u += range(lp.ncols(), lp.ncols() + len(new))
        columns = [[(row, share * sizes[part]) for row, share in shares[partition.origins[part]]] for part in new]
        lp.addCols(columns, costs[known:], ubs=[1.0] * len(new))
        entries = []
        for part in new:
            s = [(self._w[k], 1.0) for k in np.flatnonzero(partition.members[part, : len(self._w)]).tolist()]
            entries += [[*s, (self._u[part], -1.0)], [*s, (self._u[part], -self.problem.max_rules)]]
        lp.addRows(entries, [0.0, -lp.infinity()] * len(new), [lp.infinity(), 0.0] * len(new))

    def solve(self, expired: Callable[[], bool]) -> float | None:
        """The optimal value, or None if time or pivots ran out first, or the solver gave up."""
        afresh = False
        for _ in range(_SLICES):
            if expired():
                break
            self.lp.setIntParam(SCIP_LPPARAM.FROMSCRATCH, int(afresh))
            try:
                value, afresh = self.lp.solve(), False
            except Exception:  # pyscipopt has no class of its own for numerical trouble
                if afresh:
                    break
                afresh = True  # splitting parts changes coefficients, which can spoil the last basis
                continue
            self.work += self.lp.getNIterations() * len(self.partition)
            if self.lp.isOptimal():
                return float(value + self.rows.missed) * self.problem.unit
        return None

    def used(self) -> list[Clause]:
        """The rules of the last solution, heaviest first."""
        w = np.array(self.lp.getPrimal())[self._w]
        return [self.rules[k] for k in np.argsort(-w, kind="stable") if w[k] > _USED]

    def shed(self) -> None:
        """Start again from the rules of the last solution alone, which merges most parts."""
        used = self.used()
        self._start()
        self.add(used)

    def reduced_costs(self) -> Floats:
        """The solver's own reduced cost of each of ``rules``."""
        return np.asarray(np.array(self.lp.getRedcost())[self._w] * self.problem.unit)

    def prices(self) -> Prices:
        """The duals of the last solution, as a price on each training row and on each unit of complexity."""
        duals = np.array(self.lp.getDual())
        first, coverage, unit = len(self.rows.inequality), self.problem.coverage, self.problem.unit
        per_block = self.rows.on_sum[0] - (duals[1:first, None] * self.rows.on_sum[1:]).sum(axis=0)
        per_row = np.repeat(per_block[coverage.blocks], 64)
        per_part = (duals[first::2] + duals[first + 1 :: 2]) / self._sizes
        per_row[self.partition.bits] -= per_part[self.partition.parts]
        return Prices(coverage, unit * per_row, max(0.0, self.problem.charge - unit * duals[0]))
