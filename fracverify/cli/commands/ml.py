"""`fracverify ml`."""

from typing import Annotated, Any

import typer

from fracverify.cli.options import AsJson, print_json
from fracverify.errors import InputError

# A negative Z looks like an option.
CONTEXT = {"ignore_unknown_options": True}

_DOUBLE_DIGITS = 17


def command(
    z: Annotated[str, typer.Argument(metavar="Z", help="A decimal, a fraction, or a complex number: -1+2i.")],
    alpha: Annotated[str, typer.Option(metavar="A", help="The order, in (0, 10].")],
    beta: Annotated[str, typer.Option(metavar="B", help="The second parameter.")] = "1",
    gamma: Annotated[str | None, typer.Option(metavar="G", help="Prabhakar's third parameter.")] = None,
    derivative: Annotated[int, typer.Option(metavar="N", help="Differentiate N times in Z.")] = 0,
    digits: Annotated[int | None, typer.Option(metavar="N", help="Give this many digits.")] = None,
    steps: Annotated[
        int | None, typer.Option(metavar="K", help="Give the discrete (nabla) function of Z at step K.")
    ] = None,
    as_json: AsJson = False,
) -> int:
    """Evaluate the Mittag-Leffler function."""
    from fracverify.special.arguments import bits_for, to_mpmath
    from fracverify.special.classical_digits import accurate_ball
    from fracverify.special.nabla import nabla_mittag_leffler

    shown = _DOUBLE_DIGITS if digits is None else digits
    if gamma is not None or derivative:
        from fracverify.special.prabhakar import prabhakar

        if steps is not None:
            raise InputError(
                "goes with neither --gamma nor --derivative", key="--steps", remedy="Leave it out."
            )
        value = prabhakar(z, alpha, beta, gamma or 1, derivative, shown)
    elif steps is None:
        value = to_mpmath(accurate_ball(z, alpha, beta, bits_for(shown)))
    else:
        value = nabla_mittag_leffler(z, steps, alpha, beta, digits=digits)
        if digits is None and not _fits_a_double(value):
            value = nabla_mittag_leffler(z, steps, alpha, beta, digits=shown)

    real, imag = (_written(part, digits) for part in (value.real, value.imag))
    is_complex = hasattr(value, "_mpc_")
    text = f"{real}{'' if value.imag < 0 else '+'}{imag}j" if is_complex else str(real)
    if as_json:
        print_json({"value": text, "real": real, "imag": imag} if is_complex else {"value": real})
    else:
        print(text)
    return 0


def _fits_a_double(value: Any) -> bool:
    return bool(1e-307 < abs(value) < 1e308)


def _written(value: float, digits: int | None) -> float | str:
    """A double where one serves, and otherwise text, which JSON readers do not round."""
    import mpmath

    if digits is None and (value == 0 or _fits_a_double(value)):
        return float(value)
    return str(mpmath.nstr(value, digits or _DOUBLE_DIGITS, strip_zeros=False))
