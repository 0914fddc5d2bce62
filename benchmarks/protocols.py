"""Runs that change the data or the protocol: python -m benchmarks.protocols withheld wikidata augmentation"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

import torch

import pykeen_nested
from benchmarks.records import measure_command, store
from pykeen_nested import Files, TemporalTriplesFactory, Timeline
from pykeen_nested.datasets.base import ExtendedDataset
from pykeen_nested.evaluation.forms import forms_of, rank_forms
from pykeen_nested.triples.rows import facts_of, find_rows, rows_outside

WIKIDATA = {"quadruples": "train", "validation": "valid", "testing": "test"}
WIKIDATA |= {"entity_labels": "entity2id.txt", "relation_labels": "relation2id.txt"}


def withheld():
    """DBHE without any base, augmented or nested training triple that has a fact of a nested test triple."""
    data = pykeen_nested.DBHE()
    training, hidden = data.training, facts_of(data.testing.nested_triples)
    leaks = (find_rows(facts_of(training.nested_triples), hidden) >= 0).view(2, -1).any(0)
    training = training._replace(
        mapped_triples=rows_outside(training.mapped_triples, hidden),
        nested_triples=training.nested_triples[~leaks],
        # They were found with the withheld facts.
        augmented_triples=hidden[:0],
    )
    model = pykeen_nested.pipeline(dataset=ExtendedDataset(training, None, data.validation), use_tqdm=False).model
    forms = forms_of(model, data.testing.nested_triples, data.merged().nested_triples, None, ["conditional"])
    counts = {"triples": training.num_triples, "nested_triples": len(training.nested_triples)}
    return counts | dict(rank_forms(forms, use_tqdm=False).headline())


def _static_link_mrr(data):
    """The default model on the triples without their dates, ranked under the dated filter."""
    words = data.training.vocabulary
    splits = [
        torch.nn.functional.pad(split.static().mapped_triples, (0, 1)) for split in (data.training, data.validation)
    ]
    timeline = Timeline(words.timeline.starts[:1], words.timeline.granularity)
    training, validation = TemporalTriplesFactory.from_quadruples(
        *splits, entities=words.entities, relations=words.relations, timeline=timeline
    )
    model = pykeen_nested.pipeline(training=training, testing=validation, use_tqdm=False).model

    def timeless(asking):
        return asking._replace(scorer=lambda: lambda rows: asking.scorer()(rows * torch.tensor([1, 1, 1, 0, 0])))

    forms = forms_of(model, data.testing.quadruples, data.merged().quadruples, None, ["link"])
    return rank_forms((form._replace(asking=timeless(form.asking)) for form in forms), use_tqdm=False).get_metric("mrr")


def wikidata():
    """The tutorial's three commands, and the same model on the static view."""
    folder = Path(os.environ["PYKEEN_NESTED_DATA"], "wikidata12k")
    files = {option: folder / name for option, name in WIKIDATA.items()}
    options = " ".join(f"--{option.replace('_', '-')} {path}" for option, path in files.items()) + " --skip-reversed"
    with tempfile.TemporaryDirectory() as run:
        commands = [
            f"inspect {options}",
            f"train {options} --output {run}",
            f"predict {run} --head Q219771 --relation P54 --time 1996",
        ]
        costs = [measure_command(f"pykeen-nested {command}") for command in commands]
        metrics = json.loads(Path(run, "metrics.json").read_text())
    record = {name: value for name, value in metrics.items() if "." in name}
    record |= {"processor_time": sum(cost["processor_time"] for cost in costs), "peak_gb": costs[1]["peak_gb"]}
    return record | {"static.link.mrr": _static_link_mrr(Files(**files, skip_reversed=True))}


def augmentation():
    data, start = pykeen_nested.DBHE(), time.process_time()
    ours = pykeen_nested.augmentation(data.training).triples
    record = {"processor_time": time.process_time() - start}
    for name, triples in {"published": data.training.augmented_triples, "ours": ours}.items():
        record[name] = {
            "triples": len(triples),
            "in_validation": int((find_rows(triples, data.validation.mapped_triples) >= 0).sum()),
        }
    return record


if __name__ == "__main__":
    for name in sys.argv[1:]:
        store(name, {"command": f"python -m benchmarks.protocols {name}", "seed": 0} | globals()[name]())
