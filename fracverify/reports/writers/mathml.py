"""Mathematics as MathML Core, which browsers lay out with no script and no download."""

from html import escape

from fracverify.reports.mathtree import (
    Atom,
    Fenced,
    Marked,
    Math,
    MathMatrix,
    Ratio,
    Script,
    flat,
    is_tall,
    row,
)
from fracverify.reports.writers.text import extent

_GLYPHS = {"-": "−", "*": "∗", "'": "′"}
_ACCENTS = {"overline": "‾", "dot": "˙", "hat": "^", "tilde": "~"}
_LARGE = ("∑", "∏", "∫")
_UNBROKEN = 32


def mathml(math: Math, *, display: bool = False) -> str:
    """Browsers do not break a formula, so a long one becomes an element per summand."""
    pieces: list[list[Math]] = [[]]
    for item in flat(math):
        pieces[-1].append(item)
        if isinstance(item, Atom) and item.role == "operator" and item.text in "+-=≤≥<>⇒":
            pieces.append([])
    whole = [math] if extent(math) <= _UNBROKEN else [row(*piece) for piece in pieces if piece]
    style = ' displaystyle="true"' if display else ""
    return "<wbr>".join(f"<math{style}>{_element(piece)}</math>" for piece in whole)


def _element(math: Math) -> str:
    match math:
        case Atom():
            return _atom(math)
        case Script(base, below, above):
            scripts = [part for part in (below, above) if part is not None]
            has_limits = isinstance(base, Atom) and base.text in _LARGE[:2]
            low, high = ("under", "over") if has_limits else ("sub", "sup")
            return _tag("m" + low * (below is not None) + high * (above is not None), base, *scripts)
        case Ratio(top, bottom):
            return _tag("mfrac", top, bottom)
        case Marked("sqrt", body):
            return _tag("msqrt", body)
        case Marked("underline", body):
            return f'<munder accentunder="true">{_element(body)}<mo>_</mo></munder>'
        case Marked(mark, body):
            return f'<mover accent="true">{_element(body)}<mo>{_ACCENTS[mark]}</mo></mover>'
        case Fenced(left, body, right):
            return _fenced(left, _element(body), right, grows=is_tall(body))
        case MathMatrix(rows):
            lines = ("".join(_tag("mtd", cell) for cell in cells) for cells in rows)
            return _fenced("[", f"<mtable><mtr>{'</mtr><mtr>'.join(lines)}</mtr></mtable>", "]", grows=True)
        case _:
            return _tag("mrow", *flat(math))


def _tag(name: str, *children: Math) -> str:
    return f"<{name}>{''.join(map(_element, children))}</{name}>"


def _fenced(left: str, body: str, right: str, *, grows: bool) -> str:
    tag = f'<mo stretchy="{str(grows).lower()}" lspace="0" rspace="0">'
    return f"<mrow>{tag}{left}</mo>{body}{tag}{right}</mo></mrow>"


def _atom(atom: Atom) -> str:
    text = escape(atom.text if atom.role == "text" else _GLYPHS.get(atom.text, atom.text))
    if atom.text in _LARGE:
        return f"<mo>{text}</mo>"
    return {
        "variable": f"<mi>{text}</mi>",
        "function": f'<mi mathvariant="normal">{text}</mi>',
        "number": f"<mn>{text}</mn>",
        "operator": f'<mo form="infix">{text}</mo>',
        "sign": f'<mo lspace="0" rspace="{"0.17em" if text == "," else 0}" stretchy="false">{text}</mo>',
        "text": f"<mtext>{text.replace(' ', '&#160;')}</mtext>",
        "space": f'<mspace width="{1 if atom.text == chr(0x2003) else 0.17}em"></mspace>',
    }[atom.role]
