"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
lazy import yaml

Decorator = Callable[[Any], Any]


def _together(*options: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _ratios(context: click.Context, option: click.Parameter, text: str | None) -> tuple[float, ...] | None:
    try:
        return None if text is None else tuple(map(float, text.split(",")))
    except ValueError as error:
        raise click.BadParameter("give shares such as 0.8,0.1,0.1") from error


def _settings(context: click.Context, option: click.Parameter, assignments: tuple[str, ...]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        group, _, key = name.partition(".")
        if not equals or "." in key or (group != "evidence" and bool(key) != group.endswith("_kwargs")):
            raise click.BadParameter(
                f"{assignment!r} is not like model_kwargs.penalty_weight=0.05, evidence.pools=16 or loss=softplus"
            )
        try:
            # YAML reads 1e-3 as text.
            value = int(text) if text.lstrip("-").isdecimal() else float(text)
        except ValueError:
            try:
                value = yaml.safe_load(text)
            except yaml.YAMLError as error:
                raise click.BadParameter(f"{text!r} is not a YAML value") from error
        earlier = settings.get(group)
        settings[group] = (earlier if isinstance(earlier, dict) else {}) | {key: value} if key else value
    return settings


model_folder = click.argument("directory", type=click.Path(path_type=Path))

text_options = _together(
    click.option(
        "--header/--no-header", default=None, help="Whether the first row is a header, if names don't show it."
    ),
    click.option("--separator", help="One character, or 'tab'. By default it is found."),
    click.option("--encoding", help="Such as cp1252. By default UTF-8, or what a byte-order mark says."),
    click.option("--date-format", help="dmy, mdy, or a pattern such as %d/%m/%y."),
)

fact_options = _together(
    click.option("--triples", metavar="FILE", help="A table of head, relation, tail."),
    click.option("--nested", metavar="FILE", help="A table of a fact, a nested relation and a fact, in 7 columns."),
    click.option("--quadruples", metavar="FILE", help="A table of head, relation, tail, and time, or start and end."),
    click.option("--rdf", metavar="FILE", help="RDF-star or RDF 1.2, as Turtle or N-Triples."),
    click.option("--columns", help="Header names, or positions from 1, of head,relation,tail[,time or start,end]."),
    click.option("--nested-columns", help="The same for the 7 columns of --nested."),
    click.option("--entity-labels", metavar="FILE", help="A table of the entities' ids and names."),
    click.option("--relation-labels", metavar="FILE", help="The same for relations."),
    click.option("--skip-reversed", is_flag=True, default=None, help="Leave out rows that end before they start."),
    click.option("--start-predicate", metavar="IRI", help="In RDF, gives a fact's start, besides the usual ones."),
    click.option("--end-predicate", metavar="IRI", help="The same for its end."),
    click.option("--date-predicate", metavar="IRI", help="The same for its date."),
    text_options,
)

data_options = _together(
    click.option("--dataset", metavar="NAME", help="Such as DBHE, ICEWS14, NestedExample or TemporalExample."),
    fact_options,
    click.option("--openke", metavar="DIR", help="A folder in the OpenKE or BiVE layout."),
    click.option(
        "--validation", metavar="FILE", help="Your own validation split, of the same kind as the training file."
    ),
    click.option("--testing", metavar="FILE", help="Your own test split."),
    click.option("--nested-validation", metavar="FILE", help="The nested triples of your validation split."),
    click.option("--nested-testing", metavar="FILE", help="The nested triples of your test split."),
    click.option("--granularity", help="year, month, week, day, hour or given. By default it is chosen from the data."),
    click.option(
        "--min-step-facts", type=click.IntRange(0), help="Merge time steps until this many facts start or end."
    ),
    click.option(
        "--dated/--no-dated", default=None, help="Read the dates of RDF, or not. By default the model decides."
    ),
)

size_options = _together(
    click.option("--epochs", type=click.IntRange(1)),
    click.option("--embedding-dim", type=click.IntRange(1)),
    click.option("--seed", default=0, type=click.IntRange(0, 2**32 - 1), show_default=True),
)

recipe_options = _together(
    data_options,
    click.option("--split", type=click.Choice(["random", "chronological"]), help="How to split unsplit files."),
    click.option("--ratios", callback=_ratios, help="The shares of training, validation and testing: 0.8,0.1,0.1."),
    click.option("--augment", is_flag=True, default=None, help="Train on likely triples too, which rules propose."),
    click.option("--model", help="By default NestE-SB, or TNTComplEx-Lie for dated facts."),
    click.option("--recipe", default="default", type=click.Choice(["default", "paper", "best"]), show_default=True),
    click.option("--evidence/--no-evidence", default=None, help="Add votes from the training graph. On in best."),
    size_options,
    click.option("--device", help="Such as cpu or cuda:1. By default a CUDA GPU, if there is one."),
    click.option(
        "--set",
        "settings",
        multiple=True,
        callback=_settings,
        metavar="NAME=VALUE",
        help="Any argument of PyKEEN's pipeline, such as model_kwargs.penalty_weight=0.05.",
    ),
)


def output_options(*formats: str) -> Decorator:
    return _together(
        click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file."),
        click.option("--format", "format_name", type=click.Choice(formats), help="By default, the file's extension."),
        click.option("--overwrite", is_flag=True, help="Replace the file if it exists."),
    )
