"""Hand a state space without probabilities to SciPy and NetworkX, which must be installed.

python examples/graphs.py examples/philosophers.mcrl2
"""

import sys

import networkx as nx  # type: ignore[import-untyped]
import numpy as np
from scipy.sparse import csgraph, csr_array  # type: ignore[import-untyped]

import merc

lts = merc.explore(merc.load(sys.argv[1]))

matrix = csr_array((np.ones(lts.transitions), (lts.source, lts.target)), shape=(lts.states, lts.states))
count, _ = csgraph.connected_components(matrix, connection="strong")
print("strongly connected components:", count)

graph = nx.MultiDiGraph()
graph.add_nodes_from(range(lts.states))
for source, label, target in zip(lts.source.tolist(), lts.label.tolist(), lts.target.tolist()):
    graph.add_edge(source, target, label=lts.labels[label])
print("states with no way back to the start:", lts.states - 1 - len(nx.ancestors(graph, lts.initial)))
