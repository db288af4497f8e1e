"""`fracverify design feedback`."""

from fracverify.cli.options import AsJson, ModelFile, ModelOut, Settings, conclude_design, load_model
from fracverify.files import check_writable


def command(
    model: ModelFile, out: ModelOut = None, settings: Settings = None, as_json: AsJson = False
) -> int:
    """Find the least feedback that synchronizes a copy of the network."""
    from fracverify.studies.controllers import design_feedback

    check_writable(out)
    return conclude_design(design_feedback(load_model(model, settings)), out, as_json)
