"""Users' own files, as a dataset that PyKEEN's configs and HPO can name."""

import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from docdata import parse_docdata

from pykeen_nested.datasets.base import ExtendedDataset
from pykeen_nested.datasets.nested import openke_splits
from pykeen_nested.errors import InputError
from pykeen_nested.io.options import ReadOptions, Remarks
from pykeen_nested.io.rdf import ParsedRDF, nested_graph
from pykeen_nested.io.rdf_dates import UNDATED, UNUSABLE, dated_rows
from pykeen_nested.io.tables import TableSource
from pykeen_nested.triples.base import ExtendedTriplesFactory
from pykeen_nested.triples.nested import NestedTriplesFactory
from pykeen_nested.triples.temporal import TemporalTriplesFactory

logger = logging.getLogger(__name__)

#: More rows would hardly sharpen a metric, and on a large graph would take longer to rank than to train on.
MAX_HELD_OUT = 20_000


def _reads_dates(graph: ParsedRDF, dated: bool | None, options: ReadOptions) -> bool:
    remarks: Remarks = Counter()
    num_dated, num_nested = 0, len(nested_graph(graph, Counter()).nested_triples)
    # Dates that cannot be read are reported if they are wanted, and are no fault otherwise.
    with suppress(InputError):
        num_dated = len(dated_rows(graph, options, remarks))
    if dated is None:
        dated = not num_nested and num_dated >= remarks[UNDATED] and num_dated + remarks[UNUSABLE] > 0
    if num_dated and (num_nested or not dated):
        used = "Reading the dated facts" if dated else "Reading the triples and nested triples, without dates"
        remedy = (
            f"For the others, choose a model such as {'NestE-SB' if dated else 'TeAST'}, or say --{'no-' * dated}dated."
        )
        logger.warning(
            "%s has %d dated facts and %d nested triples. %s. %s", graph.path, num_dated, num_nested, used, remedy
        )
    return dated


def read_files(
    *,
    triples: TableSource | None = None,
    nested: TableSource | None = None,
    quadruples: TableSource | ParsedRDF | None = None,
    rdf: str | Path | ParsedRDF | None = None,
    openke: str | Path | None = None,
    validation: Any = None,
    testing: Any = None,
    nested_validation: TableSource | None = None,
    nested_testing: TableSource | None = None,
    create_inverse_triples: bool = False,
    dated: bool | None = None,
    **options: Any,
) -> Sequence[ExtendedTriplesFactory]:
    """Read one kind of data: one factory, or one for each split given, in the order training, validation, testing.

    :param dated: whether to read the dated facts of RDF, or its base and nested triples. By default the dated ones, if
        there are no nested triples and at least half of the facts have a date.
    """
    is_table = triples is not None or nested is not None
    if is_table + sum(source is not None for source in (quadruples, rdf, openke)) != 1:
        raise InputError("Give one kind of data: --dataset, --triples with --nested, --quadruples, --rdf or --openke.")
    splits = [(validation, nested_validation), (testing, nested_testing)]
    held_out = [split for split in splits if any(source is not None for source in split)]
    if held_out and testing is None and nested_testing is None:
        raise InputError("There is a validation file, but no test file. Add --testing, or give this one as --testing.")
    if (openke is not None and held_out) or (not is_table and any(links is not None for _, links in held_out)):
        raise InputError("These held-out files do not go with this kind of data. Leave them out.")
    bases, links = [base for base, _ in held_out], [links for _, links in held_out]
    if rdf is not None:
        rdf, *bases = ParsedRDF.read_splits([rdf, *bases], options.get("encoding"))
        quadruples = rdf if _reads_dates(rdf, dated, ReadOptions(**options)) else None
    elif dated is not None and dated != (quadruples is not None):
        raise InputError("--dated and --no-dated choose what is read from RDF. Leave them out.")
    if quadruples is None and options.get("granularity"):
        raise InputError("A granularity is for dated facts. Leave it out, or use --quadruples.")
    if openke is not None and any(options.get(name) is not None for name in ("entity_labels", "relation_labels")):
        raise InputError("An OpenKE folder has its own files of labels. Leave the others out.")
    if quadruples is not None:
        return TemporalTriplesFactory.from_paths(quadruples, *bases, **options)
    if openke is not None:
        return openke_splits(Path(openke), create_inverse_triples)
    options["create_inverse_triples"] = create_inverse_triples
    if rdf is not None:
        return NestedTriplesFactory.from_rdf(rdf, *bases, **options)
    return NestedTriplesFactory.from_paths(triples, *bases, nested=[nested, *links], **options)


@parse_docdata
class Files(ExtendedDataset):
    """Your own nested or dated facts, from tables, RDF or an OpenKE folder.

    ---
    name: Files
    statistics:
        entities: 0
        relations: 0
        triples: 0
    """

    def __init__(
        self,
        *,
        split: str = "random",
        ratios: Sequence[float] | None = None,
        random_state: int = 0,
        augment: bool | float = False,
        **files: Any,
    ) -> None:
        """Read the files, and split them unless there are test files.

        :param split: ``random``, or ``chronological`` for dated facts
        :param ratios: the shares of training, validation and testing; by default 0.8, 0.1, 0.1, up to 20,000 rows each
        :param augment: whether the training split gets augmented triples, or their least confidence
        :param files: the arguments of :func:`read_files`
        """
        ratios, limit = ((0.8, 0.1, 0.1), MAX_HELD_OUT) if ratios is None else (ratios, None)
        parts = read_files(**files)
        #: The facts as they were read, if we split them.
        self.whole = parts[0] if len(parts) == 1 else None
        if self.whole is not None:
            parts = self.whole.split(list(ratios), random_state=random_state, method=split, limit=limit)
        elif split != "random":
            raise InputError("The files are already split. Leave --split out.")
        if len(parts) > 3:
            raise InputError(f"The ratios {list(ratios)} make {len(parts)} parts. Give up to three that add up to 1.")
        super().__init__(parts[0], parts[1] if len(parts) == 3 else None, parts[-1], augment=augment)
