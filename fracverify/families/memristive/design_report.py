"""A designed memory, with a picture of it recalling damaged probes."""

import functools
import math
from typing import TYPE_CHECKING

from fracverify.exact.matrices import Floats
from fracverify.families.memristive.design import MemoryDesign
from fracverify.reports import models, results
from fracverify.reports.document import Document, Figure, Paragraph, Section

if TYPE_CHECKING:
    import matplotlib.figure

_MOST_PAIRS = 4
_CAPTION = "Each row: a damaged probe, the output from a random start at four times, and the stored pattern."


def document(design: MemoryDesign) -> Document:
    blocks = [
        Paragraph(design.summary),
        Figure(_CAPTION, functools.partial(_draw, design)),
        Section("Equation", models.statement(design.model)),
        *results.verdicts(design.result),
    ]
    return Document("Associative memory", blocks, certificate=design.result.certificate)


def _draw(design: MemoryDesign, figure: "matplotlib.figure.Figure") -> None:
    count, size = design.model.form.network.memory.patterns.shape
    figure.set_size_inches(6.4, 0.1 + 1.25 * min(count, _MOST_PAIRS))
    for pair, row in enumerate(figure.subplots(min(count, _MOST_PAIRS), 6, squeeze=False)):
        seen = design.recollect(pair)
        titles = ["probe", *(f"t = {time:.2g}" for time in seen.times), "pattern"]
        for axes, title, pixels in zip(row, titles, [seen.probe, *seen.outputs, seen.pattern], strict=True):
            image = _image(pixels, design.width if len(pixels) == size else None)
            axes.imshow(image, cmap="gray_r", vmin=-1, vmax=1, interpolation="nearest")
            axes.set(title=title, xticks=[], yticks=[])
            axes.spines[:].set_visible(True)


def _image(pixels: Floats, width: int | None) -> Floats:
    """With no width given, as near to a square as the count allows."""
    count = len(pixels)
    width = width or max(side for side in range(1, math.isqrt(count) + 1) if count % side == 0)
    return pixels.reshape(-1, width)
