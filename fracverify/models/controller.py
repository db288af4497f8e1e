"""Lowers a [controller] to the drive x alone, or to the drive and the response y as they are printed."""

import dataclasses

from fracverify.expressions.summands import ONE
from fracverify.expressions.tree import Name, Number, call, number, substitute, total
from fracverify.models.dynamics import Controller, Dynamics, numbered
from fracverify.models.impulses import Impulses
from fracverify.models.matrix import Matrix
from fracverify.models.terms import Combination, products


def drive_alone(form: Dynamics) -> Dynamics:
    """An impulse on the error leaves the value of x alone, but under `restart` x restarts with y."""
    impulses = form.impulses
    if form.controller and form.controller.impulses and impulses:
        restarts = impulses.memory == "restart" and form.orders != (ONE,) * form.size
        impulses = dataclasses.replace(impulses, gain=Matrix.identity(form.size)) if restarts else None
    return dataclasses.replace(form, controller=None, impulses=impulses)


def drive_and_response(form: Dynamics, controller: Controller) -> Dynamics:
    form, size = with_constant_amplification_absorbed(form), form.size
    one, feedback = Matrix.identity(size), controller.feedback
    pair = dataclasses.replace(
        form,
        controller=None,
        orders=form.orders * 2,
        states=form.states + numbered("y", size, form.names()),
        initial=form.initial + controller.initial,
        linear=_twice(form.linear),
        terms=tuple(
            dataclasses.replace(term, weights=_twice(term.weights), activation=term.activation * 2)
            for term in form.terms
        ),
        input=form.input * 2,
        amplification=form.amplification * 2,
        behaviour=form.behaviour * 2,
        impulses=form.impulses and _impulses(form, form.impulses, controller),
        error=Matrix.block([[-one, one]]),
    )
    if not form.amplification:
        linear = Matrix.block([[form.linear, Matrix.zeros(size, size)], [feedback, form.linear - feedback]])
        return dataclasses.replace(pair, linear=linear)
    pair = pair.written_out
    control = Matrix.block([[Matrix.zeros(size, 2 * size)], [feedback, -feedback]])
    typed = Combination(
        Matrix.block([[Matrix.identity(2 * size), control]]), (*pair.remainder, *map(Name, pair.states))
    )
    return dataclasses.replace(pair, typed=typed, remainder=tuple(products(typed.weights, typed.atoms)))


def with_constant_amplification_absorbed(form: Dynamics) -> Dynamics:
    factors = [entry.value for entry in form.amplification if isinstance(entry, Number)]
    if len(factors) < form.size:
        return form
    return dataclasses.replace(
        form,
        amplification=(),
        linear=form.linear.scaled(factors),
        terms=tuple(dataclasses.replace(term, weights=term.weights.scaled(factors)) for term in form.terms),
        **{
            part: tuple(entry * factor for entry, factor in zip(getattr(form, part), factors, strict=False))
            for part in ("input", "behaviour", "remainder")
        },  # type: ignore[arg-type]
    )


def _twice(matrix: Matrix) -> Matrix:
    nothing = Matrix.zeros(*matrix.shape)
    return Matrix.block([[matrix, nothing], [nothing, matrix]])


def _impulses(form: Dynamics, impulses: Impulses, controller: Controller) -> Impulses:
    one = Matrix.identity(form.size)
    if impulses.surface is not None and "norm" in impulses.surface.names:
        length = call("sqrt", total([Name(f"x{i + 1}") ** 2 for i in range(form.size)]))
        surface = substitute(impulses.surface, {"norm": length})
        impulses = dataclasses.replace(impulses, surface=surface)
    if not controller.impulses:
        gain, own_clocks = _twice(impulses.gain), impulses.depend_on_state
        return dataclasses.replace(impulses, gain=gain, add=impulses.add * 2, own_clocks=own_clocks)
    return dataclasses.replace(
        impulses,
        gain=Matrix.block([[one, Matrix.zeros(form.size, form.size)], [one - impulses.gain, impulses.gain]]),
        add=impulses.add and (number(0),) * form.size + impulses.add,
        carried=Matrix.block([[one], [one]]) if form.time == "discrete" else None,
    )
