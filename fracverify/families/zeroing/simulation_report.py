"""A simulated zeroing network: its state, and the five activations side by side."""

import dataclasses
from typing import TYPE_CHECKING

from fracverify.families.zeroing.report import COMPARISON, compare
from fracverify.families.zeroing.simulation import ZeroingTrajectory
from fracverify.reports import trajectories
from fracverify.reports.document import Block, Document, Figure, Paragraph
from fracverify.reports.notation import words

if TYPE_CHECKING:
    import matplotlib.figure


def document(run: ZeroingTrajectory) -> Document:
    plain = trajectories.document(run)

    def with_comparison(states: Figure) -> Figure:
        def draw(canvas: "matplotlib.figure.Figure") -> None:
            states.draw(canvas)
            canvas.set_size_inches(6.4, 5.6)
            grid = canvas.add_gridspec(2, 1)
            canvas.axes[0].set_subplotspec(grid[0])
            if run.model is not None:
                compare(canvas.add_subplot(grid[1]), run.model.form)

        return Figure([states.caption, " ", COMPARISON], draw)

    ending = "never reaches 0" if run.settles_at is None else words("reaches 0 at $t = #$", run.settles_at)
    summary = words("The residual #; its largest entry is $#$ at the end.", ending, run.residual[-1])
    blocks: list[Block] = [
        with_comparison(each) if isinstance(each, Figure) else each for each in plain.blocks
    ]
    return dataclasses.replace(plain, blocks=[blocks[0], Paragraph(summary), *blocks[1:]])
