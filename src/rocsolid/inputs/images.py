"""Lays images of different sizes end to end, and remembers where each one ends."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

from rocsolid.errors import InputError

Shapes: TypeAlias = tuple[tuple[int, ...], ...]


class Images(tuple[int, ...]):
    """This is the shape `(n,)` of the pixels of several images, which also knows the shape of each."""

    shapes: Shapes

    @classmethod
    def of(cls, shapes: Shapes) -> "Images":
        """Gives the shape of these images laid end to end."""
        images = cls([sum(map(math.prod, shapes))])
        images.shapes = shapes
        return images

    @property
    def sizes(self) -> list[int]:
        """Counts the pixels of each image."""
        return list(map(math.prod, self.shapes))


def differing_shapes(given: Any, title: str) -> Shapes | None:
    """Gives the shapes in a list of arrays or tensors with two or more axes, if they are not all the same."""
    if not (isinstance(given, list | tuple) and given and all(getattr(image, "ndim", 0) > 1 for image in given)):
        return None
    shapes = tuple(tuple(image.shape) for image in given)
    if len(set(shapes)) == 1:
        return None
    *earlier, last = shapes
    has_short_batch = len(set(earlier)) == 1 and last[1:] == shapes[0][1:] and last < shapes[0] and len(earlier) > 1
    if has_short_batch or all(shape[1:] == (1,) for shape in shapes):
        raise InputError(
            f"The arrays in {title} seem to be batches of rows, and not one image each. Join them first with "
            "np.concatenate or torch.cat. If they are images, join their flat pixels and number the images in cluster=."
        )
    return shapes


def require_same_shapes(ours: Sequence[Any] | None, title: str, theirs: Sequence[Any], beside: str) -> None:
    """Refuses images that do not have the shapes of those that they go with."""
    if ours is not None and len(ours) != len(theirs):
        raise InputError(f"Found {len(ours):,} images in {title} but {len(theirs):,} in {beside}. Pass the same ones.")
    for at, (own, other) in enumerate(zip(ours or (), theirs, strict=False)):
        if own != other:
            raise InputError(
                f"Image {at} has the shape {own} in {title}, and {other} in {beside}. Pass maps of one shape."
            )
