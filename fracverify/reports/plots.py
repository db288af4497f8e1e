"""The style that all plots share, and how a figure becomes a file.

Colours are Okabe and Ito's, which survive colour blindness. For grey print, curves also differ in their
dashes, and verdicts in their lightness.
"""

import io
import re
import warnings
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fracverify.errors import InputError
from fracverify.exact.matrices import Floats
from fracverify.files import PathLike, replacing
from fracverify.reports.document import Figure, figures, resolved
from fracverify.reports.mathtree import GREEK
from fracverify.reports.subjects import document_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9"
INK, GREY = "#1a1a1a", "#8a8a8a"
VERDICT_COLOURS = {"proved": BLUE, "refuted": ORANGE, "unknown": "#f0f0f0"}
FORMATS = ("png", "svg", "pdf")

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_BINS, _MOST_LINES, _LARGEST = 1500, 40, 1e250
_CURVES = {
    "color": [BLUE, VERMILION, GREEN, INK, PURPLE, ORANGE, SKY, GREY],
    "linestyle": ["-", "--", "-.", ":", (0, (6, 1.5)), (0, (3, 1, 1, 1, 1, 1)), (0, (1, 0.6)), (0, (8, 3))],
}
_STYLE: dict[Any, Any] = {
    "figure.figsize": (6.4, 3.6),
    "figure.constrained_layout.use": True,
    "savefig.dpi": 200,
    "font.size": 9.5,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.7,
    "lines.linewidth": 1.3,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "text.parse_math": False,
    "svg.hashsalt": "fracverify",
    "pdf.fonttype": 42,
}
_COLUMN = {"figure.figsize": (3.5, 2.6), "font.size": 8, "legend.fontsize": 7}
_NO_DATES: dict[str, dict[str, None]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


def picture_format(path: PathLike) -> str:
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise InputError("is not a kind of picture", file=str(path), remedy="End it in .png, .svg or .pdf.")
    return suffix


def save_plot(subject: object, path: PathLike) -> None:
    """Write the first figure of the subject's document as PNG, or at a column's width as SVG or PDF."""
    suffix = picture_format(path)
    blocks = document_of(subject).blocks
    figure = next((each for full in (False, True) for each in figures(resolved(blocks, full=full))), None)
    if figure is None:
        raise InputError("there is nothing to plot", file=str(path), remedy="Leave out the plot.")
    picture = rendered(figure, suffix, column=suffix != "png")
    with replacing(path) as scratch:
        scratch.write_bytes(picture)


def rendered(figure: Figure, image_format: str, *, column: bool = False) -> bytes:
    import matplotlib.figure
    import matplotlib.style
    import matplotlib.text
    from matplotlib.rcsetup import cycler

    stream = io.BytesIO()
    style = _STYLE | {"axes.prop_cycle": cycler(**_CURVES)} | (_COLUMN if column else {})
    with matplotlib.style.context(style, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        canvas = matplotlib.figure.Figure()
        figure.draw(canvas)
        for axis in (axis for axes in canvas.axes for axis in (axes.xaxis, axes.yaxis)):
            if axis.get_scale() == "log":
                _label_decades(axis)
        for text in canvas.findobj(matplotlib.text.Text):
            text.set_text(_as_printed(text.get_text()))
        canvas.savefig(stream, format=image_format, metadata=_NO_DATES[image_format])
    return stream.getvalue()


def _as_printed(label: str) -> str:
    """A label that is a name such as tau or x1, or a list of them, with Greek letters and subscripts."""
    names = [re.fullmatch(r"([A-Za-z]+)_?([0-9]*)", name) for name in label.split(", ")]
    if not all(name and (len(name[1]) == 1 or name[1] in GREEK) for name in names):
        return label
    return ", ".join(GREEK.get(name[1], name[1]) + name[2].translate(_LOWERED) for name in names if name)


def _label_decades(axis: "Axis") -> None:
    """Matplotlib's own labels would need mathtext, which is off so that users' text stays text."""
    from matplotlib import ticker

    low, high = sorted(axis.get_view_interval())
    axis.set_minor_locator(ticker.NullLocator())
    if high < 100 * low:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)) if high > 5 * low else ticker.AutoLocator())
        axis.set_major_formatter("{x:g}")
    else:
        axis.set_major_formatter(
            lambda value, _: "10" + str(Decimal(f"{value:.0e}").adjusted()).translate(_RAISED)
        )


def thinned(time: Floats, values: Floats) -> tuple[Floats, Floats]:
    """At most a few thousand points, with every peak, and none that would overflow an axis."""
    values = np.where(np.abs(values) < _LARGEST, values, np.nan)
    if len(time) <= 2 * _BINS:
        return time, values
    length = -(-len(time) // _BINS)
    bins = np.pad(values, (0, -len(time) % length), "edge").reshape(-1, length)
    extremes = np.stack([bins.argmin(axis=1), bins.argmax(axis=1)]) + length * np.arange(len(bins))
    kept = np.unique([0, *extremes.ravel(), len(time) - 1])
    return time[kept], values[kept]


def mark_impulses(axes: "Axes", times: Floats) -> None:
    """A mark on the time axis for each impulse, and a line too where they are few."""
    if not len(times):
        return
    across, marked = axes.get_xaxis_transform(), times[:: -(-len(times) // _BINS)]
    style: dict[str, Any] = {
        "color": INK,
        "linestyle": "",
        "marker": "^",
        "markersize": 3.5,
        "clip_on": False,
    }
    axes.plot(marked, np.zeros(len(marked)), transform=across, label="impulse", **style)
    if len(times) <= _MOST_LINES:
        axes.vlines(times, 0, 1, transform=across, color="#dddddd", linewidth=0.6, zorder=0)
