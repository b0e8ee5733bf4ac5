"""The two phases: gather a pool of rules, then choose a rule set from it for one epsilon and one C."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from fairaudit.rules import Bits
from fairaudit_plugins.faircg.budget import Budget, Clock
from fairaudit_plugins.faircg.coverage import Clause
from fairaudit_plugins.faircg.enumeration import best_rule_set, list_rules
from fairaudit_plugins.faircg.formulation import Formulation
from fairaudit_plugins.faircg.generation import ExactPricing, generate
from fairaudit_plugins.faircg.integer_master import solve_integer_master
from fairaudit_plugins.faircg.polish import HOT, WARM, polish, simplify

#: The epsilon and C of each run of the first phase: loose and small, then tight and large.
_FIRST_PHASE = ((1.0, 10), (0.01, 30))
#: The chance that a rule is taken out before a walk.
_RUIN = 0.3
#: The share of the time left that generating columns for one class may take in one phase.
_GENERATING = 0.2


@dataclass(frozen=True)
class Pool:
    """The rules that the first phase found for one class, and those of its last LP solution."""

    rules: Sequence[Clause] = ()
    used: Sequence[Clause] = ()


@dataclass(frozen=True)
class Choice:
    """A rule set, and a bound on the objective of every fair rule set where one was proved."""

    problem: Formulation
    rules: Sequence[Clause]
    bound: float | None = None

    @cached_property
    def rank(self) -> tuple[float, float]:
        """Better sets come first. Of two unfair ones, that is the one nearer to fairness."""
        return self.problem.rank(self.rules), self.problem.score(self.rules)[1]


@dataclass(frozen=True)
class Solver:
    """Runs the phases. Under a time limit, generating columns leaves most of the time for choosing a set."""

    budget: Budget
    clock: Clock
    exact: ExactPricing
    verbose: bool = False

    def gather(self, problem: Formulation) -> Pool:
        """The first phase. It reads neither the problem's epsilon nor its C."""
        pool, budget = Pool(), replace(self.budget, expired=self.clock.allow(_GENERATING))
        for epsilon, complexity in _FIRST_PHASE if problem.coverage.n_literals else ():
            run = replace(
                problem,
                constraint=problem.constraint.with_epsilons([epsilon] * len(problem.constraint.limits)),
                complexity=complexity,
            )
            found = generate(run, pool.rules, pool.used, self.exact, budget)
            pool = Pool(found.pool, found.used)
        return pool

    def choose(
        self,
        problems: Sequence[Formulation],
        pools: Mapping[int, Pool],
        unavoidable: Bits,
        start: Choice | None,
        seed: int,
    ) -> Choice:
        """The second phase, given one problem for each class that the rules may predict.

        ``start`` is a set for one of them, fair or not, from which one more walk sets out.
        """
        budget, rng = self.budget, np.random.default_rng(seed)
        empty = _best([Choice(problem, []) for problem in problems])
        problems = [problem for problem in problems if problem.max_literals]
        if not problems:
            return replace(empty, bound=empty.problem.objective([]))

        floor = float(problems[0].coverage.table.count(unavoidable) @ np.abs(problems[0].costs))
        columns, bounds = {}, {}
        for problem in problems:
            columns[problem.label], bound = self._relax(problem, pools[problem.label])
            bounds[problem.label] = max(floor, bound)
        walked = [
            Choice(problem, polish(problem, [], columns[problem.label], HOT, rng, budget))
            for _ in range(budget.walks // len(problems))
            for problem in problems
        ]
        if start is not None:
            rules = polish(start.problem, start.rules, columns[start.problem.label], WARM, rng, budget)
            walked.append(Choice(start.problem, rules))
        walked.sort(key=lambda choice: choice.rank)
        best = walked[0]
        met = [rule for choice in walked if choice.problem is best.problem for rule in choice.rules]
        best = self._refine(best, met, columns[best.problem.label], rng)
        return self._prove(_best([best, empty]), problems, bounds, unavoidable)

    def rehearse(self, problems: Sequence[Formulation], seed: int) -> Choice:
        """A quick stand-in for both phases: local search alone."""
        rng, budget = np.random.default_rng(seed), self.budget
        found = [Choice(problem, []) for problem in problems]
        for problem in (problem for problem in problems if problem.max_literals):
            found += [
                Choice(problem, polish(problem, [], [], HOT, rng, budget)) for _ in range(max(1, budget.walks // 2))
            ]
        best = _best(found)
        return _best(
            [best, Choice(best.problem, polish(best.problem, best.rules, [], WARM, rng, budget))]
            if best.rules
            else found
        )

    def _relax(self, problem: Formulation, pool: Pool) -> tuple[list[Clause], float]:
        """The columns for this epsilon and C, cheapest first, and a bound or 0.

        Only Hamming loss goes on generating. Under 0-1 loss the exact LP would charge just 1/M of an error for a
        false positive, and local search makes as much of the pool as it is.
        """
        if not problem.hamming:
            return [rule for rule in dict.fromkeys([*pool.used, *pool.rules]) if len(rule) <= problem.max_literals], 0.0
        budget = replace(self.budget, expired=self.clock.allow(_GENERATING))
        brief = replace(budget, rounds=math.ceil(budget.rounds / 3), lp_work=budget.lp_work // 3)
        found = generate(problem, pool.rules, pool.used, self.exact, brief)
        patient = replace(
            budget, rounds=4 * budget.rounds, lp_work=3 * budget.lp_work, exact_work=3 * budget.exact_work
        )
        found = generate(problem, found.pool, found.used, self.exact, patient, generating=False)
        # The margin is for the LP solver's tolerances. Without a charge or weights, objectives are whole numbers.
        bound = (found.bound or 0.0) * (1 - 1e-6)
        return found.cheapest(), bound if problem.charge or (problem.costs % 1).any() else float(math.ceil(bound))

    def _refine(
        self, best: Choice, met: Sequence[Clause], columns: Sequence[Clause], rng: np.random.Generator
    ) -> Choice:
        """Solve the integer master over the rules met so far and the cheapest columns, and polish its answer.

        Every walk but the first and last starts without some of the rules, which takes it out of the valley.
        """
        problem, budget = best.problem, self.budget
        if not budget.expired():
            offered = [*met[: budget.mip_columns // 2], *columns]
            # The LP is tight under Hamming loss, so there a larger search repays its cost.
            larger = replace(budget, mip_columns=3 * budget.mip_columns, mip_nodes=10 * budget.mip_nodes)
            found = solve_integer_master(
                problem, offered, best.rules, larger if problem.hamming else budget, self.verbose
            )
            best = _best([best, *(Choice(problem, rules) for rules in found)])
        stems = [*met, *columns]
        for walk in range(budget.walks):
            lost = _RUIN if 0 < walk < budget.walks - 1 else 0.0
            start = [rule for rule in best.rules if rng.random() >= lost]
            best = _best([best, Choice(problem, polish(problem, start, stems, WARM, rng, budget))])
        return best

    def _prove(
        self, best: Choice, problems: Sequence[Formulation], bounds: Mapping[int, float], unavoidable: Bits
    ) -> Choice:
        """Try every rule set where there are few rules. A class that this settles needs no other bound."""
        budget = self.budget
        listing = cache(list_rules)
        unsettled = dict(bounds)
        for problem in problems:
            listed = None if budget.expired() else listing(problem.coverage, problem.max_literals)
            if listed is not None and not budget.expired():
                found, finished = best_rule_set(problem, listed, unavoidable, best.rank[0], budget.enumeration)
                best = best if found is None else Choice(problem, found)
                if finished:
                    del unsettled[problem.label]
        rules = simplify(best.problem, best.rules)
        objective = best.problem.objective(rules)
        bound = min([objective, *unsettled.values()])
        return Choice(best.problem, rules, bound if bound > 0 or objective == 0 else None)


def _best(choices: Sequence[Choice]) -> Choice:
    return min(choices, key=lambda choice: choice.rank)
