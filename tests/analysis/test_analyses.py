import base64
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
import torch
from click.testing import CliRunner
from pykeen.hpo import hpo_pipeline
from scipy import stats

import pykeen_nested
from pykeen_nested import InputError, Predictor, analysis
from pykeen_nested.cli import main
from pykeen_nested.datasets.nested_example import nested_example_tables
from pykeen_nested.nn import lie_map
from pykeen_nested.storage import TrainedModel, write_model
from tests.helpers import QUIET, random_model

HOSTILE = ["<script>alert(1)</script>", r"$\frac{$ & \"", "</td></table><img src=x>", "長" * 300, "\x1b[31m\u202e"]


def untrained(name, dataset):
    return Predictor(TrainedModel.of(random_model(name, dataset.training), dataset.training))


@pytest.mark.parametrize(
    ("copies", "pattern"),
    [([(0, 3), (3, 0)], "R-symmetry"), ([(0, 0), (3, 3)], "R-implication"), ([(3, 3)], "E-implication on the head")],
)
@torch.no_grad()
def test_a_matrix_shows_its_pattern(copies, pattern, nested_data):
    predictor = untrained("NestE-SB", nested_data)
    predictor.model.nested_interaction.normalize = False
    for source, target in copies:
        predictor.model.nested_representations[source].weight.view(-1, 4, 4, 4)[0, target, 0] = 9
    assert analysis.nested_patterns(predictor)["pattern"][0].startswith(pattern)
    picture = analysis.plot_nested_matrices(predictor).axes[0].images[0].get_array()
    assert list(zip(*(picture > 0.5).nonzero(), strict=True)) == copies


@torch.no_grad()
def test_heterogeneity(dated_data):
    predictor = untrained("TComplEx-Lie", dated_data)
    entities, times = predictor.model.tail_table(), predictor.model.time_tables[0]()
    row = analysis.heterogeneity(predictor).set_index("between").loc["entities and times"]
    for name, view in {"scored": lie_map, "logarithms": lambda x: x - lie_map(x)}.items():
        distances = [(a - b).norm() for a in view(entities) for b in view(times)]
        assert row[name] == pytest.approx(sum(distances) / len(distances))
    assert len(analysis.plot_values(predictor).axes) == len(analysis.plot_tsne(predictor).axes) == 2


class Tags(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_a_report_keeps_labels_as_text_and_loads_nothing(tmp_path):
    triples, nested = nested_example_tables(12)
    names = dict(zip(nested.iloc[:, 3].unique(), HOSTILE, strict=False))
    options = {"epochs": 3, "embedding_dim": 4, "settings": QUIET, "refit": False}
    predictor = pykeen_nested.train(tmp_path, triples=triples, nested=nested.replace(names), **options)
    for _ in range(2):
        assert CliRunner().invoke(main, ["report", str(tmp_path)], catch_exceptions=False).exit_code == 0
    page = Tags((tmp_path / "report.html").read_text("utf-8"))
    assert all(label in page.text for label in HOSTILE[:4]) and not re.search("[\x1b\u202e]", page.text)
    assert not {tag for tag, _ in page.tags} & {"script", "link", "a", "iframe"}
    images = [attributes["src"].split(",") for tag, attributes in page.tags if tag == "img"]
    assert [kind for kind, _ in images] == ["data:image/svg+xml;base64"] * 4
    assert HOSTILE[0] in "".join(ElementTree.fromstring(base64.b64decode(images[1][1])).itertext())
    curves = analysis.learning_curves(pykeen_nested.load(tmp_path))
    assert curves["epoch"].tolist() == [1, 2, 3] and curves["validation"].notna().tolist() == [False, False, True]
    rows = analysis.per_relation(predictor).query("task == 'triple'")
    assert (rows["mrr"] * rows["questions"]).sum() / rows["questions"].sum() == pytest.approx(
        predictor.metrics["triple.mrr"]
    )


def test_a_report_replaces_no_file_of_the_users(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    assert "--overwrite" in CliRunner().invoke(main, ["report", str(tmp_path)]).output


def test_a_folder_of_runs(tmp_path, dated_data):
    mrr = {}
    for rank in (2, 4):
        for seed in range(3):
            options = {"model": "TComplEx", "epochs": 1, "embedding_dim": rank, "seed": seed, "settings": QUIET}
            mrr[rank, seed] = pykeen_nested.train(tmp_path / f"{rank}-{seed}", dataset=dated_data, **options).metrics[
                "link.mrr"
            ]
    command = ["compare", str(tmp_path), "--metric", "mrr", "--baseline", "embedding_dim=4", "--format", "jsonl"]
    low, high = map(json.loads, CliRunner().invoke(main, command).stdout.splitlines())
    small, large = ([mrr[rank, seed] for seed in range(3)] for rank in (2, 4))
    assert (low["mean"], low["sd"]) == pytest.approx((stats.tmean(small), stats.tstd(small)))
    assert (low["low"], low["high"]) == pytest.approx(tuple(stats.ttest_rel(small, large).confidence_interval()))
    assert high["parameters"] == 2 * low["parameters"] and high["difference"] is None
    assert "MRR against rank" in analysis.report(tmp_path)
    with pytest.raises(InputError, match="no runs"):
        analysis.compare(tmp_path / "missing")


def test_a_search_on_another_metric_is_compared_on_that(tmp_path):
    options = {"model": "TComplEx", "model_kwargs": {"embedding_dim": 2}, "training_loop": "query", "epochs": 1}
    search = hpo_pipeline(dataset="TemporalExample", **options, evaluator="temporal", metric="link.hits@10", n_trials=1)
    search.save_to_directory(tmp_path)
    assert analysis.compare(tmp_path)["mean"].tolist() == pytest.approx([search.study.best_value])


def test_runs_without_results_get_a_message(dated_data, tmp_path):
    write_model(TrainedModel.of(random_model("TComplEx", dated_data.training), dated_data.training), tmp_path, False)
    with pytest.raises(InputError, match="has test results"):
        analysis.compare(tmp_path)
