import numpy as np
import pytest

from copista.learner.engines.thesis import graph

# Figures 4.16 to 4.18 of the thesis, with its nodes p1 to p20 counted from 0.
A, B = [0, 5, 10, 15, 19], [0, 3, 7, 11, 15, 19]
EDGES = np.array([(0, 3), (0, 5), (3, 7), (5, 10), (7, 11), (10, 15), (11, 15), (15, 19)])
COSTS = np.array([1.1, 1.25, 1.1, 1.25, 1.1, 1.25, 1.1, 1.1])


@pytest.mark.parametrize(("balance", "nodes", "cost"), [(False, A, 4.85), (True, B, 5.5)])
def test_the_worked_example_takes_the_longer_path_only_when_balanced(balance, nodes, cost):
    path, distance = graph.dijkstra(EDGES, COSTS, balance)
    assert [0, *EDGES[path, 1]] == nodes
    assert distance == pytest.approx(cost)


def test_the_balance_raises_the_short_path_of_the_worked_example_to_five():
    short = [1, 3, 5]
    assert graph.path_cost(EDGES[short], COSTS[short], graph.heights_of(EDGES)) == pytest.approx(5)


def test_the_graph_has_the_nodes_of_figure_4_15():
    edges = graph.build(19, minf=3, maxf=5, delta=1)
    assert np.unique(edges).tolist() == [0, *range(3, 20)]
    assert edges[edges[:, 0] == 3, 1].tolist() == [6, 7, 8]
    assert edges[edges[:, 0] == 15, 1].tolist() == [18, 19]
    assert edges[edges[:, 0] == 18, 1].tolist() == [19]


def test_delta_steps_down_from_the_longest_edge():
    edges = graph.build(30, minf=2, maxf=9, delta=3)
    assert edges[edges[:, 0] == 0, 1].tolist() == [3, 6, 9]


def test_a_word_narrower_than_any_edge_is_one_edge():
    assert graph.build(2, minf=3, maxf=5, delta=1).tolist() == [[0, 2]]
