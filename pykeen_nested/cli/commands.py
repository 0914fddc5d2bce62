"""The commands."""

import json
import sys
from pathlib import Path
from typing import Any

import click
lazy import yaml

import pykeen_nested
from pykeen_nested.arguments import only_given
from pykeen_nested.cli import options
from pykeen_nested.errors import DivergedError, InputError, LostProcessError
lazy from pykeen_nested import analysis
lazy from pykeen_nested.analysis import page
lazy from pykeen_nested.cli import display
lazy from pykeen_nested.runs import as_config, open_dataset

_ANSWER_FORMATS = ("table", "csv", "jsonl", "ttl")
_TABLE_FORMATS = ("table", "csv", "jsonl")
_EXPORT_FORMATS = ("csv", "jsonl")


class _Command(click.Command):
    """Prepares the terminal once the arguments are read, so that help needs no libraries."""

    def invoke(self, ctx: click.Context) -> Any:
        display.prepare_terminal()
        return super().invoke(ctx)


class _Commands(click.Group):
    """Turns the faults that a user can put right into messages."""

    command_class = _Command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, DivergedError, LostProcessError, MemoryError) as error:
            raise click.ClickException(str(error) or "Out of memory. Lower --embedding-dim.") from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(f"{error}. Check the path, its permissions and the free space.") from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(pykeen_nested.__version__)
def main() -> None:
    """Train models of nested and of dated facts, and ask them questions."""


@main.command()
@options.data_options
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def inspect(as_json: bool, **data: Any) -> None:
    """Say what is read from the data, and what is left out."""
    summary = pykeen_nested.inspect(**only_given(data))
    click.echo(json.dumps(summary) if as_json else display.summary_text(summary))


@main.command()
@options.recipe_options
@click.option("--output", required=True, type=click.Path(path_type=Path), help="The folder for the model.")
@click.option("--refit/--no-refit", default=True, help="After measuring on a split of your files, train on every fact.")
@click.option("--overwrite", is_flag=True, help="Replace a run that is in the folder.")
def train(output: Path, settings: dict[str, Any], **arguments: Any) -> None:
    """Train a model, and write it with its test metrics. The same command resumes an interrupted run."""
    try:
        predictor = pykeen_nested.train(
            output, settings={"use_tqdm": sys.stderr.isatty()} | settings, **only_given(arguments)
        )
    except KeyboardInterrupt:
        click.echo("\nInterrupted. The same command resumes.", err=True)
        sys.exit(130)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        if not settings or isinstance(error, InputError | DivergedError | LostProcessError):
            raise
        raise InputError(f"PyKEEN cannot use what --set gave it: {error}") from error
    display.report_run(predictor, output)


@main.command()
@options.recipe_options
def recipe(**arguments: Any) -> None:
    """Print what train would run, as a config for `pykeen experiments run`."""
    click.echo(yaml.safe_dump(as_config(**only_given(arguments)), sort_keys=False, allow_unicode=True), nl=False)


@main.command()
@click.argument("name")
@click.option("--dataset", metavar="NAME", help="In place of the experiment's own.")
@click.option("--model", "models", multiple=True, help="In place of the experiment's own; repeat it for several.")
@options.size_options
def experiment(name: str, embedding_dim: int | None, **arguments: Any) -> None:
    """Print one of the papers' experiments, as a config for `pykeen experiments`.

    NAME is algebras, no-nesting, no-augmentation, neste-bive, lie-map, lie-on-objects, rank-sweep or comparison.
    """
    sizes = only_given({"embedding_dim": embedding_dim})
    click.echo(json.dumps(pykeen_nested.experiment_config(name, model_kwargs=sizes, **arguments), indent=1))


@main.command()
@options.model_folder
@click.option("--head")
@click.option("--relation")
@click.option("--tail")
@click.option("--time", help="A date, or a period such as 1986/1991. Leave it out to ask when.")
@click.option("--start", help="With --end, a period in place of --time. One that is left out is open.")
@click.option("--end")
@click.option("--nested-relation", help="Joins the fact of --head, --relation and --tail to the second one.")
@click.option("--head2", help="The second fact of a nested triple.")
@click.option("--relation2")
@click.option("--tail2")
@click.option("--questions", metavar="FILE", help="A table of questions, with ? or nothing for what is asked.")
@options.text_options
@click.option("--top", default=10, type=click.IntRange(1), show_default=True, help="Answers for each question.")
@click.option("--exclude-known", is_flag=True, help="Leave out answers that the graph has.")
@click.option("--propose", is_flag=True, help="When a fact is asked for, consider facts that the graph lacks too.")
@click.option("--nearest", is_flag=True, help="For a time outside the timeline, use the nearest step.")
@click.option("--explain", is_flag=True, help="List the training facts that weighed most. The model needs evidence.")
@click.option("--reasons", type=click.IntRange(1), metavar="N", help="Explain with N facts for each answer, not 3.")
@options.output_options(*_ANSWER_FORMATS)
def predict(
    directory: Path, questions: str | None, output: Path | None, format_name: str | None, overwrite: bool, **asking: Any
) -> None:
    """Ask for the part that is left out, or score a whole statement."""
    format_name = display.prepare_output(output, format_name, overwrite, _ANSWER_FORMATS)
    asking["explain"] = asking.pop("reasons") or asking["explain"]
    names = ("head", "relation", "tail", "time", "start", "end", "nested_relation", "head2", "relation2", "tail2")
    parts = only_given({name: asking.pop(name) for name in names})
    reading = only_given({name: asking.pop(name) for name in ("header", "separator", "encoding")})
    if bool(parts) == (questions is not None):
        raise click.UsageError("Give either the parts of one question, such as --head and --relation, or --questions.")
    predictor = pykeen_nested.load(directory)
    answers = predictor.predict(**parts, **asking) if parts else predictor.predict_many(questions, **reading, **asking)
    display.write_output(answers, output, format_name)


@main.command()
@options.model_folder
@options.fact_options
@click.option("--skip-unknown", is_flag=True, help="Leave out rows with a label or a time that the model lacks.")
@click.option("--per-relation", is_flag=True, help="Give a row for each task and relation.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def evaluate(directory: Path, per_relation: bool, as_json: bool, **files: Any) -> None:
    """Measure a saved model on new test files."""
    results = pykeen_nested.load(directory).evaluate(**only_given(files))
    if per_relation:
        display.write_output(results.per_relation(), None, "jsonl" if as_json else "table")
    else:
        click.echo(json.dumps(results.headline()) if as_json else display.metrics_text(results.headline()))


@main.command()
@options.model_folder
@click.option("--kind", default="entities", type=click.Choice(["entities", "relations", "nested-relations", "times"]))
@options.output_options(*_EXPORT_FORMATS)
def export(directory: Path, kind: str, output: Path | None, format_name: str | None, overwrite: bool) -> None:
    """Write labelled embeddings."""
    format_name = display.prepare_output(output, format_name, overwrite, _EXPORT_FORMATS)
    vectors = pykeen_nested.load(directory).embeddings(kind)
    if format_name == "jsonl":
        vectors = vectors[[]].assign(vector=vectors.to_numpy().tolist())
    display.write_output(vectors.reset_index(), output, format_name)


@main.command()
@options.data_options
@click.option("--confidence", type=float, help="The least that a rule needs: 0.5 by default.")
@options.output_options(*_TABLE_FORMATS)
def rules(confidence: float | None, output: Path | None, format_name: str | None, overwrite: bool, **data: Any) -> None:
    """List the rules that --augment would find in the training split."""
    format_name = display.prepare_output(output, format_name, overwrite, _TABLE_FORMATS)
    found = pykeen_nested.augmentation(open_dataset(**data).training, **only_given({"confidence": confidence}))
    display.write_output(found.rules, output, format_name)


@main.command()
@options.model_folder
@click.option("--metric", help="Such as triple.hits@1. By default, each task's MRR.")
@click.option("--baseline", help="A model, or a setting as the table shows it. By default, each dataset's first row.")
@options.output_options(*_TABLE_FORMATS)
def compare(directory: Path, output: Path | None, format_name: str | None, overwrite: bool, **chosen: Any) -> None:
    """Turn a folder of runs into a table of means, spreads and paired differences."""
    format_name = display.prepare_output(output, format_name, overwrite, _TABLE_FORMATS)
    display.write_output(analysis.compare(directory, **chosen), output, format_name)


@main.command()
@options.model_folder
@click.option(
    "--output", type=click.Path(dir_okay=False, path_type=Path), help="By default, report.html in the folder."
)
@click.option("--overwrite", is_flag=True, help="Replace the file if it is not one of our reports.")
def report(directory: Path, output: Path | None, overwrite: bool) -> None:
    """Write one HTML page of analyses, for a model folder or a folder of runs."""
    output = output or directory / "report.html"
    is_ours = output.is_file() and output.read_bytes().startswith(page.MARK.encode())
    display.prepare_output(output, "html", overwrite or is_ours, ("html",))
    output.write_text(page.report(directory), encoding="utf-8")
    click.echo(f"The report is in {output}.")
