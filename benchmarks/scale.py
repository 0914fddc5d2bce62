"""From CSV files to answers on two very large graphs: python -m benchmarks.scale"""

import tempfile

from benchmarks.graphs import Shape, write_graph
from benchmarks.records import in_new_process, store
from benchmarks.steps import all_steps

# GDELT has 500 entities, 20 relations, 366 days and 3.4 million facts.
GRAPHS = {
    "10 million triples": ("nested", Shape(1_000_000, 10_005_000), {"embedding_dim": 32}),
    "GDELT's shape": ("dated", Shape(500, 3_420_000, relations=20, steps=366), {"embedding_dim": 128}),
}

if __name__ == "__main__":
    steps = {}
    for name, (kind, shape, settings) in GRAPHS.items():
        with tempfile.TemporaryDirectory() as folder:
            files = in_new_process(write_graph, kind, shape, folder)
            steps[name] = in_new_process(all_steps, files, test_rows=200, model_kwargs=settings)
    store("scale", {"command": "python -m benchmarks.scale", "seed": 0, "steps": steps})
