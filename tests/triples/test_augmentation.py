import pandas as pd
import pytest
import torch
from click.testing import CliRunner
from pykeen.pipeline import pipeline

import pykeen_nested
from pykeen_nested import Files, InputError, NestedTriplesFactory, augmentation
from pykeen_nested.cli import main
from pykeen_nested.triples.rows import find_rows
from tests.helpers import QUIET, labelled


def towns(size=30, known=24):
    """Everyone lives in a town of a land, and most are known to be its citizens."""
    rows = [row for i in range(size) for row in ((f"p{i}", "lives in", f"t{i}"), (f"t{i}", "is in", f"l{i}"))]
    return pd.DataFrame(rows + [(f"p{i}", "citizen of", f"l{i}") for i in range(known)])


def proposed(factory, found):
    return labelled(factory.clone_and_exchange_triples(found.triples))[0]


def test_a_rule_has_its_exact_confidence():
    factory = NestedTriplesFactory.from_path(towns())
    found = augmentation(factory)
    assert proposed(factory, found) == {(f"p{i}", "citizen of", f"l{i}") for i in range(24, 30)}
    assert found.rules.iloc[0].tolist() == ["lives in → is in", "citizen of", pytest.approx(0.8), 30, 24, 6]
    assert not len(augmentation(factory, 0.85).triples)


def test_paths_go_through_nested_triples():
    links = pd.DataFrame([(f"a{i}", "r", f"b{i}", "N", f"c{i}", "q", f"d{i}") for i in range(20)])
    rows = [(f"d{i}", "s", f"e{i}") for i in range(20)] + [(f"a{i}", "t", f"e{i}") for i in range(15)]
    factory = NestedTriplesFactory.from_path(pd.DataFrame(rows), links)
    found = augmentation(factory)
    assert proposed(factory, found) == {(f"a{i}", "t", f"e{i}") for i in range(15, 20)}
    assert "[r, N, q] → s" in found.rules["path"].tolist()


def test_it_is_seeded_and_reads_each_training_split_alone():
    table = towns(200, 190)
    one, other = (Files(triples=table, augment=True, random_state=seed) for seed in (0, 1))
    assert not torch.equal(one.training.augmented_triples, other.training.augmented_triples)
    for dataset in (one, other, one.remix(random_state=5)):
        alone = dataset.training._replace(augmented_triples=dataset.training.augmented_triples[:0])
        assert len(dataset.training.augmented_triples) > 10
        assert torch.equal(augmentation(alone).triples, dataset.training.augmented_triples)


def test_the_commands(write, tmp_path):
    path = str(write(towns(60, 55).to_csv(index=False, header=False)))
    assert "lives in → is in" in CliRunner().invoke(main, ["rules", "--triples", path]).output
    predictor = pykeen_nested.train(
        tmp_path / "run", triples=path, augment=True, epochs=1, embedding_dim=2, settings=QUIET
    )
    assert len(predictor.model.augmented_triples) == 5
    with pytest.raises(InputError, match="augment"):
        pykeen_nested.train(tmp_path / "dated", dataset="TemporalExample", augment=True)


@pytest.mark.benchmark_data
def test_it_finds_more_of_dbhes_validation_triples_than_the_published_file():
    dataset = pykeen_nested.DBHE()
    published, ours = (
        (find_rows(triples, dataset.validation.mapped_triples) >= 0).double()
        for triples in (dataset.training.augmented_triples, augmentation(dataset.training).triples)
    )
    assert ours.sum() >= published.sum() == 140 and ours.mean() >= published.mean()


def test_link_on_the_flattened_view_is_the_triple_task(nested_data):
    flat = nested_data.flattened()
    stock = pipeline(model="DistMult", dataset=flat, evaluator="nested", epochs=1, **QUIET).metric_results.ranks
    ours = pykeen_nested.pipeline(dataset=nested_data, epochs=1, **QUIET).metric_results.ranks.query("task == 'triple'")
    assert stock["num_candidates"].tolist() == ours["num_candidates"].tolist()
    expected = {
        (f'["{a}", "{b}", "{c}"]', d, f'["{e}", "{f}", "{g}"]')
        for a, b, c, d, e, f, g in labelled(nested_data.testing)[1]
    }
    assert set(map(tuple, flat.testing.triples)) == expected
