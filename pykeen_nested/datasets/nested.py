"""The nested benchmarks."""

from collections import Counter
from pathlib import Path

import torch
from docdata import parse_docdata

from pykeen_nested.datasets.base import NestedDataset
from pykeen_nested.datasets.download import Source, fetch
from pykeen_nested.io.openke import read_openke
from pykeen_nested.triples.nested import NestedTriplesFactory
from pykeen_nested.triples.numbering import NumberedGraph, announce, keep_nested_facts_in_training


def openke_splits(folder: Path, create_inverse_triples: bool = False) -> list[NestedTriplesFactory]:
    """The training, validation and testing factories of an OpenKE or BiVE folder."""
    graph, remarks = read_openke(folder), Counter[str]()
    triples, nested = ([torch.as_tensor(rows) for rows in splits] for splits in (graph.triples, graph.nested_triples))
    keep_nested_facts_in_training(triples, nested[0], remarks)
    labels = {"entity": graph.entities, "relation": graph.relations, "nested relation": graph.nested_relations}
    numbered = NumberedGraph(labels, triples, nested, triples[0][:0], announce(remarks))
    return NestedTriplesFactory.from_graph(numbered, create_inverse_triples, torch.as_tensor(graph.augmented_triples))


class NestedBenchmark(NestedDataset):
    """A benchmark of Chung and Whang (AAAI 2023), who curated its nested facts. The licence is CC BY-NC 4.0."""

    source_name: str

    def __init__(self, create_inverse_triples: bool = False, augment: bool | float = False) -> None:
        """With ``augment``, our own augmented triples take the place of the published ones."""
        splits = openke_splits(fetch(Source.published(self.source_name)), create_inverse_triples)
        super().__init__(*splits, augment=augment)


@parse_docdata
class FBH(NestedBenchmark):
    """Freebase facts, with 6 nested relations that follow from the facts themselves.

    ---
    name: FBH
    citation:
        author: Chung
        year: 2023
        link: https://github.com/bdi-lab/BiVE
    statistics:
        entities: 14541
        relations: 237
        training: 248095
        validation: 31011
        testing: 31011
        triples: 310117
    """

    source_name = "FBH"


@parse_docdata
class FBHE(NestedBenchmark):
    """FBH, with 4 more nested relations from outside knowledge.

    ---
    name: FBHE
    citation:
        author: Chung
        year: 2023
        link: https://github.com/bdi-lab/BiVE
    statistics:
        entities: 14541
        relations: 237
        training: 248095
        validation: 31011
        testing: 31011
        triples: 310117
    """

    source_name = "FBHE"


@parse_docdata
class DBHE(NestedBenchmark):
    """DBpedia facts, with 8 nested relations.

    ---
    name: DBHE
    citation:
        author: Chung
        year: 2023
        link: https://github.com/bdi-lab/BiVE
    statistics:
        entities: 12440
        relations: 87
        training: 54636
        validation: 6830
        testing: 6830
        triples: 68296
    """

    source_name = "DBHE"
