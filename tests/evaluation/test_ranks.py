"""Ranks against a brute-force ranking."""

import os
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pykeen.datasets import get_dataset
from pykeen.evaluation import RankBasedEvaluator
from pykeen.pipeline import pipeline

from pykeen_nested import InputError, NestedEvaluator, NestedTriplesFactory, TemporalEvaluator, TemporalTriplesFactory
from pykeen_nested.datasets.nested_example import nested_example_tables
from pykeen_nested.datasets.temporal_example import temporal_example_table
from pykeen_nested.errors import DivergedError
from pykeen_nested.evaluation import chunks, rivals
from pykeen_nested.evaluation.known import KnownAnswers
from pykeen_nested.evaluation.ranking import rank, top_scores
from pykeen_nested.evaluation.tasks import Asking, askings
from pykeen_nested.nn.linear import LinearScorer, Query, SummingScorer, inner_products, packed
from tests.helpers import DEVICE, QUIET, random_model


def evaluate(evaluator, model, dataset, **kwargs):
    filters = [dataset.training.mapped_triples, dataset.validation.mapped_triples]
    return evaluator.evaluate(
        model, dataset.testing.mapped_triples, additional_filter_triples=filters, use_tqdm=False, **kwargs
    )


def with_ties(model):
    """Small whole numbers make many scores exactly equal."""
    for parameter in model.parameters():
        parameter.data = torch.randint_like(parameter, -1, 2)
    return model


def brute_force(rows, known, columns, candidates, score):
    known, ranks = set(map(tuple, known.tolist())), []
    for row in rows:
        statements = row.repeat(len(candidates), 1)
        statements[:, columns] = candidates
        rivals = statements[[tuple(statement) not in known for statement in statements.tolist()]]
        scores = score(torch.cat([row[None], rivals]))
        ranks.append([1 + int((scores[1:] > scores[0]).sum()), 1 + int((scores[1:] >= scores[0]).sum()), len(scores)])
    return ranks


def ranks_of(results, task):
    return results.ranks.query("task == @task")[["optimistic", "pessimistic", "num_candidates"]].to_numpy().tolist()


@pytest.fixture(params=["as on a CPU", "as on a GPU"])
def device(request, monkeypatch):
    if request.param == "as on a CPU":
        return "cpu"
    monkeypatch.setattr(rivals, "_copies_rows", lambda _: True)
    return DEVICE


@given(st.integers(0, 10**6), st.integers(1, 9), st.integers(1, 40))
def test_kernel(device, seed, chunk_rows, band):
    torch.manual_seed(seed)
    table, rows = torch.randint(3, (5, 6)).float(), torch.stack([torch.randint(n, (25,)) for n in (5, 6)], dim=1)
    asking, table, rows = Asking("link", "tail", [1], None, 6), table.to(device), rows.to(device)
    asked, known = asking.hide(rows[:12]), KnownAnswers(asking, rows)
    with patch.object(rivals, "_BAND", band):
        ranks = rank(lambda questions: table[questions[:, 0]], asked, known, 6, chunk_rows=chunk_rows)
    expected = brute_force(rows[:12], rows, [1], rows.new_tensor(range(6))[:, None], lambda rows: table[tuple(rows.T)])
    assert torch.stack(ranks, dim=1).tolist() == expected


@pytest.mark.parametrize("folded_values", [1, 30, 1000])
def test_folding_several_chunks_at_once_changes_no_rank(folded_values, monkeypatch):
    monkeypatch.setattr(chunks, "_FOLDED_VALUES", folded_values)
    table, rows = torch.randint(-2, 3, (20, 4)).float(), torch.randint(20, (60, 2))
    scorer = LinearScorer(lambda questions: Query(table[questions[:, 0]], questions[:, 0].float()), table)
    asking = Asking("link", "tail", [1], None, 20)
    fast, slow = (
        rank(way, asking.hide(rows), KnownAnswers(asking, rows), 20, chunk_rows=3) for way in (scorer, scorer.__call__)
    )
    assert all(map(torch.equal, fast, slow, strict=True))


@given(st.integers(0, 10**6), st.integers(1, 40), st.integers(1, 3000), st.booleans())
def test_summing_a_block_at_a_time_changes_no_rank(device, seed, chunk_rows, chunk_size, restricts):
    torch.manual_seed(seed)
    table, parts = torch.randint(3, (9, 50)).float(), torch.randint(9, (30, 3))
    rows = torch.stack([(50 * torch.rand(400) ** 3).long(), torch.randint(25, (400,))], dim=1)
    scorer = SummingScorer(lambda questions: table.to(device)[:, questions[:, 0]], 9, parts.to(device))
    asking, candidates = Asking("triple", "tail", [1], None, 30), torch.arange(25 if restricts else 30)
    options = {"chunk_rows": chunk_rows, "excluded": torch.arange(30, device=device) >= 25 if restricts else None}
    with patch.object(chunks, "chunk_size", lambda _: chunk_size):
        known = rows.to(device)
        ranks = rank(scorer, asking.hide(known[:80]), KnownAnswers(asking, known, known[:80]), 30, **options)
    expected = brute_force(rows[:80], rows, [1], candidates[:, None], lambda x: table[parts[x[:, 1]], x[:, :1]].sum(1))
    assert torch.stack(ranks, dim=1).tolist() == expected


@pytest.mark.parametrize("column", [0, 2, 4, 6])
@pytest.mark.parametrize("name", ["NestE-H", "NestE-SB", "BiVE-Q", "BiVE-SB"])
@torch.no_grad()
def test_folding_one_slot_gives_the_whole_folds_vector(name, column, nested_data):
    scorer = random_model(name, nested_data.training).conditional_scorer(column)
    rows = nested_data.testing.nested_triples.to(scorer.candidates.device)
    torch.testing.assert_close(scorer.fold_for_ranks(rows).vector, scorer.fold(rows).vector)


def test_few_parts_do_not_make_a_chunk_of_every_question():
    sizes, rows = [], torch.stack([torch.arange(5000), torch.zeros(5000).long()], dim=1)
    scorer = SummingScorer(lambda asked: sizes.append(len(asked)) or torch.zeros(3, len(asked)), 3, rows[:3] % 3)
    asking = Asking("triple", "tail", [1], None, 3)
    rank(scorer, asking.hide(rows), KnownAnswers(asking, rows), 3)
    assert sum(sizes) == 5000 and max(sizes) ** 2 < chunks.CPU_CHUNK


@pytest.mark.usefixtures("onednn")
def test_packed_candidates_give_the_same_products():
    candidates = torch.randint(-3, 4, (2000, 128)).float()
    for queries in torch.randint(-3, 4, (135, 128)).float().split(128):
        assert torch.equal(inner_products(queries, packed(candidates, 128, 100)), queries @ candidates.T)


def test_a_slice_size_holds_for_one_call(nested_data):
    evaluator = NestedEvaluator("link")
    evaluate(evaluator, random_model("NestE-Q", nested_data.training), nested_data, slice_size=3)
    assert evaluator.slice_size is None


@given(st.integers(1, 3000), st.integers(1, 9), st.booleans())
def test_top_scores(width, count, is_interleaved):
    scores = torch.randn(width, 3).T if is_interleaved else torch.randn(3, width)
    assert all(map(torch.equal, top_scores(scores, count), scores.topk(min(count, width)), strict=True))


@pytest.mark.parametrize("batch_size", [1, 5, None])
@pytest.mark.parametrize("name", ["NestE-H", "NestE-SB"])
@torch.no_grad()
def test_nested_tasks(name, batch_size, nested_data):
    raw = {"normalize_relations": False, "normalize_nested": False, "embedding_dim": 1}
    model = with_ties(random_model(name, nested_data.training, **raw))
    results = evaluate(NestedEvaluator(), model, nested_data, batch_size=batch_size)
    whole, testing, entities = nested_data.merged(), nested_data.testing, torch.arange(model.num_entities)[:, None]

    def atomic(rows):
        return model.score_hrt(rows).flatten()

    def conditional(start):
        return lambda rows: atomic(rows[:, start : start + 3]) + 0.5 * model.score_nested(rows)

    base, nested = (testing.mapped_triples, whole.mapped_triples), (testing.nested_triples, whole.nested_triples)
    facts = nested_data.training.mapped_triples
    expected = {
        "link": [brute_force(*base, [column], entities, atomic) for column in (0, 2)],
        "triple": [brute_force(*nested, columns, facts, model.score_nested) for columns in ([0, 1, 2], [4, 5, 6])],
        "conditional": [brute_force(*nested, [c], entities, conditional(c // 4 * 4)) for c in (0, 2, 4, 6)],
    }
    for task, forms in expected.items():
        assert ranks_of(results, task) == [row for form in forms for row in form]
        assert any(best < worst for best, worst, _ in ranks_of(results, task))


@pytest.mark.parametrize("batch_size", [3, None])
@pytest.mark.parametrize("name", ["TNTComplEx", "TeLM"])
@torch.no_grad()
def test_temporal_tasks(name, batch_size, dated_data):
    model = with_ties(random_model(name, dated_data.training, embedding_dim=2))
    results = evaluate(TemporalEvaluator(), model, dated_data, batch_size=batch_size)
    rows = dated_data.testing.quadruples, dated_data.merged().quadruples
    entities, steps = torch.arange(model.num_entities)[:, None], torch.arange(len(model.vocabulary.timeline))[:, None]

    def by_inverse(rows):
        return model.dated_scorer(0)(rows)[range(len(rows)), rows[:, 0]]

    # The filter is on whole quadruples, so an answer that is true on another day stays a rival.
    link = brute_force(*rows, [0], entities, by_inverse) + brute_force(*rows, [2], entities, model.score_dated)
    assert ranks_of(results, "link") == link
    assert ranks_of(results, "time") == brute_force(*rows, [3], steps, model.score_dated)


@pytest.mark.parametrize(
    ("name", "example", "evaluator"),
    [("NestE-QB", "nested_data", NestedEvaluator), ("TeAST-Lie", "dated_data", TemporalEvaluator)],
)
def test_the_stock_evaluator_gives_the_same_link_figures(name, example, evaluator, request):
    dataset = request.getfixturevalue(example)
    model = random_model(name, dataset.training)
    ours, stock = (evaluate(kind(), model, dataset) for kind in (evaluator, RankBasedEvaluator))
    for metric in ("mrr", "head.mr", "tail.optimistic.hits@3", "adjusted_arithmetic_mean_rank"):
        assert ours.get_metric(metric) == pytest.approx(stock.get_metric(metric))


def test_relations_average_to_the_whole(nested_data):
    results = evaluate(NestedEvaluator(), random_model("NestE-Q", nested_data.training), nested_data)
    for task, rows in results.per_relation().groupby("task"):
        mean = (rows["mrr"] * rows["questions"]).sum() / rows["questions"].sum()
        assert mean == pytest.approx(results.get_metric(f"{task}.mrr"))


@pytest.mark.parametrize("value", [torch.nan, torch.inf])
def test_scores_that_are_not_finite_raise(value, nested_data):
    model = random_model("NestE-Q", nested_data.training)
    model.tail_table.weight.data[3, 0] = value
    with pytest.raises(DivergedError):
        evaluate(NestedEvaluator(), model, nested_data)


def test_a_tensor_that_lost_its_nested_split_is_refused(nested_data):
    model = random_model("NestE-Q", nested_data.training)
    with pytest.raises(InputError, match="mapped_triples"):
        NestedEvaluator().evaluate(model, nested_data.testing.mapped_triples.clone(), use_tqdm=False)


@pytest.mark.parametrize("evaluator", [TemporalEvaluator, RankBasedEvaluator])
def test_splits_with_different_vocabularies_are_refused(evaluator):
    table = temporal_example_table(12)
    training, testing = (TemporalTriplesFactory.from_path(part) for part in (table[30:], table[:30]))
    with pytest.raises(InputError, match="from_paths"):
        evaluator().evaluate(
            random_model("TComplEx", training),
            testing.mapped_triples,
            additional_filter_triples=[training.mapped_triples],
            use_tqdm=False,
        )


def test_nested_splits_with_different_vocabularies_are_refused():
    training, testing = (NestedTriplesFactory.from_path(*nested_example_tables(size)) for size in (12, 8))
    with pytest.raises(InputError, match="from_paths"):
        pipeline(model="NestE-Q", training=training, testing=testing, evaluator="nested", epochs=1, **QUIET)


@pytest.mark.benchmark_data
@pytest.mark.parametrize(("folder", "columns"), [("conditional", (4, 6)), ("conditional_head", (0, 2))])
def test_the_conditional_filter_is_the_published_one(folder, columns):
    path, dataset = Path(os.environ["PYKEEN_NESTED_DATA"], "DBHE", folder), get_dataset(dataset="DBHE")

    def read(split):
        return [tuple(map(int, line.split())) for line in (path / f"{split}2id.txt").read_text().splitlines()[1:]]

    model = random_model("NestE-Q", dataset.training, embedding_dim=1)
    rows = dataset.testing.nested_triples
    for position, column in enumerate(columns):
        published, asking = defaultdict(set), askings(model, "conditional", rows)[column // 2]
        for row in read("train") + read("valid") + read("test"):
            published[row[1 - position], row[2]].add(row[position])
        owners, answers = KnownAnswers(asking, dataset.merged().nested_triples)(asking.hide(rows).questions)
        expected = sorted(sorted(published[row[1 - position], row[2]]) for row in read("test"))
        assert sorted(sorted(answers[owners == row].tolist()) for row in range(len(rows))) == expected
