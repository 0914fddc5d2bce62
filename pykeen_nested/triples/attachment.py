"""Let a split's extra data travel with its ``mapped_triples``.

PyKEEN hands an evaluator nothing but tensors: the factory's own objects, for the evaluated split and for the filters.
So each of our factories puts what else its split holds on its own alias of that tensor, and the model never holds test
data. Slicing, cloning and moving a tensor drop the attachment.
"""

from torch import Tensor

_ATTRIBUTE = "pykeen_nested_attachment"


def attach(triples: Tensor, attachment: object) -> Tensor:
    """An alias of the triples that carries the attachment."""
    alias = triples.detach()
    setattr(alias, _ATTRIBUTE, attachment)
    return alias


def attached[T](triples: Tensor, kind: type[T]) -> T | None:
    """The triples' attachment, if it is of this kind."""
    attachment = vars(triples).get(_ATTRIBUTE)
    return attachment if isinstance(attachment, kind) else None


def attached_to_whole[T](batch: Tensor, kind: type[T]) -> T | None:
    """The attachment of the triples that a batch is a view of, as the batches of PyKEEN's own evaluators are."""
    return attached(batch if batch._base is None else batch._base, kind)
