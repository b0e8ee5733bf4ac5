"""The exact search: branch and bound on lists of any length, in turn with every list of the next length."""

import math
from dataclasses import dataclass

from fairaudit.learning import Constraint
from fairaudit.rules import BitTable
from fairaudit_plugins.faircorels.bounds import fewest_errors, relax
from fairaudit_plugins.faircorels.lengths import LONGEST, Lengths
from fairaudit_plugins.faircorels.mining import Pool
from fairaudit_plugins.faircorels.task import TIE, Solution, Task
from fairaudit_plugins.faircorels.tree import Tree, node_cost
from fairaudit_plugins.faircorels.workers import Workers

#: With no more antecedents than this, branch and bound usually finishes, and only short lists are tried apart.
_FEW, _SHORT = 32, 4
#: Before each length, branch and bound gets this share of the nodes that the length will take.
_TURN = 0.02


@dataclass(frozen=True)
class Outcome:
    """The best fair list found.

    Attributes:
        lower_bound: No fair list over the pool costs less.
        proved_rules: None of up to this many rules costs less than the best.
        nodes: The prefixes that were evaluated.
    """

    best: Solution
    lower_bound: float = 0.0
    proved_rules: int = 0
    nodes: int = 0


def default_nodes(task: Task, pool: Pool) -> int:
    """Enough to finish where few antecedents put a proof within reach, and else a brief look."""
    work = 4_000_000_000 if len(pool.antecedents) <= _FEW else 100_000_000
    return max(work // node_cost(task), len(pool.antecedents))


def search(
    task: Task,
    constraint: Constraint,
    table: BitTable,
    pool: Pool,
    best: Solution,
    policy: str,
    max_nodes: int,
    workers: Workers,
) -> Outcome:
    """Improve on ``best``, which is at least as good as any fair list with no rules, or prove that none can."""
    width, penalty, asked = len(pool.antecedents), task.costs.rule, task.max_rules
    task = task._replace(max_rules=int(min(asked, width, best.cost / penalty if penalty else math.inf)))
    if not task.max_rules:
        return Outcome(best, best.cost, asked)
    relaxation = relax(task, constraint, table.bits)
    relaxed = relaxation.offsets + (relaxation.costs * table.count(relaxation.choices)).sum(axis=1)
    least = fewest_errors(relaxed.max(), relaxation.whole)
    tree, lengths = Tree(task, pool, relaxation, policy, least + penalty), Lengths(task, pool, relaxation)
    best, nodes = tree.grow(best, min(width, max_nodes), workers)
    proved = tree.frontier.shortest(best.cost)

    def bound() -> float:
        longer = least + penalty * (proved + 1) if proved < task.max_rules else math.inf
        return max(tree.frontier.lower_bound(), longer)

    while proved and proved < (_SHORT if width <= _FEW else LONGEST) and bound() < best.cost - TIE:
        needed = lengths.nodes(proved + 1)
        if nodes + needed > max_nodes:
            break
        best, spent = tree.grow(best, int(min(_TURN * needed, max_nodes - nodes - needed)), workers)
        nodes += spent
        if bound() < best.cost - TIE:
            best, finished = lengths.try_all(proved + 1, best, max_nodes - nodes, workers)
            if not finished:
                break
            nodes, proved = nodes + int(needed), proved + 1
    if bound() < best.cost - TIE:
        best, spent = tree.grow(best, max_nodes - nodes, workers)
        nodes, proved = nodes + spent, max(proved, tree.frontier.shortest(best.cost))
    if bound() < best.cost - TIE:
        return Outcome(best, bound(), proved, nodes)
    return Outcome(best, best.cost, asked, nodes)
