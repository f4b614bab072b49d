import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import block_diag, csr_array

from tubegraph.solver.gmcp import moves
from tubegraph.solver.gmcp.gains import adopt, blank, pack
from tubegraph.solver.gmcp.problem import NONE, Problem
from tubegraph.solver.gmcp.search import best_clique
from tubegraph.solver.gmcp.swaps import single_swaps

seeds = st.integers(0, 2**32 - 1)


def random_problem(sizes, seed, density=1.0, barred=0.0, ties=False):
    """Terms of either sign, also within groups, where they must not count."""
    random = np.random.default_rng(seed)
    nodes = sum(sizes)
    weights = np.triu(random.normal(size=(nodes, nodes)) * (random.random((nodes, nodes)) < density))
    unary = random.normal(size=nodes)
    if ties:
        weights, unary = weights.round(), unary.round()
    allowed = random.random(nodes) >= barred if barred else None
    return Problem(np.cumsum([0, *sizes]), unary, csr_array(weights + weights.T), allowed)


problems = st.builds(
    random_problem,
    sizes=st.lists(st.integers(0, 4), max_size=6),
    seed=seeds,
    density=st.sampled_from([1.0, 0.3, 0.0]),
    barred=st.sampled_from([0.0, 0.4]),
    ties=st.booleans(),
)


def options(problem):
    return [
        [node for node in range(first, beyond) if problem.allowed is None or problem.allowed[node]] or [NONE]
        for first, beyond in itertools.pairwise(problem.starts)
    ]


def plain_value(problem):
    """The objective, written out term by term."""
    weights = problem.weights.toarray()

    def value(choice):
        nodes = [node for node in choice if node != NONE]
        return sum(problem.unary[nodes]) + sum(weights[pair] for pair in itertools.combinations(nodes, 2))

    return value


def one_swap_from(problem, choice):
    for group, nodes in enumerate(options(problem)):
        for node in nodes:
            yield [*choice[:group], node, *choice[group + 1 :]]


@settings(max_examples=150)
@given(problems)
def test_the_search_finds_what_brute_force_finds(problem):
    choice, value = best_clique(problem), plain_value(problem)
    assert all(node in nodes for node, nodes in zip(choice, options(problem), strict=True))
    assert value(choice) == pytest.approx(max(map(value, itertools.product(*options(problem)))))
    assert problem.value(choice) == pytest.approx(value(choice))


@given(st.lists(st.integers(0, 6), min_size=1, max_size=8), seeds)
def test_single_swaps_follow_the_paper_step_by_step(sizes, seed):
    problem = random_problem(sizes, seed, barred=0.2)
    value = plain_value(problem)
    choice = [nodes[0] if len(nodes) == 1 else max(nodes, key=problem.unary.item) for nodes in options(problem)]
    while value(better := max(one_swap_from(problem, choice), key=value)) > value(choice):
        choice = better
    assert single_swaps(problem).tolist() == choice


@given(seeds, st.sampled_from([1.0, 0.1, 0.02]))
def test_on_larger_problems_the_search_repeats_itself_and_never_loses_to_single_swaps(seed, density):
    problem = random_problem([7, 0, 1, 12] * 8, seed, density, barred=0.1)
    choice, value = best_clique(problem), plain_value(problem)
    assert value(choice) >= value(single_swaps(problem)) - 1e-9
    assert value(choice) >= max(map(value, one_swap_from(problem, choice))) - 1e-6
    assert np.array_equal(choice, best_clique(problem))


def two_camps(videos=40, proposals=10):
    """Each video's first proposal scores best and its like agree; the last ones agree more, from lower scores."""
    unary, agreement = np.zeros(proposals), np.zeros(proposals)
    unary[0], agreement[0], agreement[-1] = 1, 0.5, 0.7
    weights = np.kron(1 - np.eye(videos), np.diag(agreement))
    return Problem(np.arange(videos + 1) * proposals, np.tile(unary, videos), csr_array(weights))


def test_the_search_escapes_where_single_swaps_stall():
    problem = two_camps()
    assert np.array_equal(single_swaps(problem), problem.starts[:-1])
    assert np.array_equal(best_clique(problem), problem.starts[1:] - 1)


def test_fixed_nodes_stay_and_draw_the_others_their_way():
    problem = two_camps()
    allowed = np.arange(400) >= 250
    allowed[problem.starts[:25]] = True
    assert np.array_equal(best_clique(replace(problem, allowed=allowed)), problem.starts[:-1])


def test_each_of_many_separate_parts_reaches_its_own_optimum():
    part = two_camps(videos=20, proposals=3)
    problem = Problem(np.arange(1001) * 3, np.tile(part.unary, 50), csr_array(block_diag([part.weights] * 50)))
    assert np.array_equal(best_clique(problem), problem.starts[1:] - 1)


@pytest.mark.parametrize("scale", [2.0**-40, 2.0**40])
def test_the_scale_of_the_terms_does_not_matter(scale):
    problem = random_problem([8] * 20, 0)
    scaled = replace(problem, unary=problem.unary * scale, weights=problem.weights * scale)
    assert np.array_equal(best_clique(scaled), best_clique(problem))


@given(seeds, st.sampled_from([0.02, 0.1, 1.0]))
def test_a_merge_is_as_good_as_both_choices_and_keeps_the_fields_true(seed, density):
    problem = random_problem([3] * 20, seed, density)
    packed = pack(problem)
    first, second = problem.starts[:-1] + np.random.default_rng(seed).integers(3, size=(2, 20))
    (choice, field), (again, fresh) = blank(packed), blank(packed)
    adopt(packed, choice, field, first)
    moves.merge(packed, choice, field, second)
    adopt(packed, again, fresh, choice)
    assert problem.value(choice) >= max(problem.value(first), problem.value(second)) - 1e-9
    assert field == pytest.approx(fresh)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_term_that_is_not_finite_is_refused(bad):
    problem = random_problem([2, 2], 0)
    for broken in replace(problem, unary=problem.unary * bad), replace(problem, weights=problem.weights * bad):
        with pytest.raises(ValueError, match="finite"):
            best_clique(broken)
