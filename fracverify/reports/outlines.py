"""How the proof goes, for each rule that has no module in `rules`. Each is a template of `Proof.say`."""

OUTLINES = {
    "two-rest-points": "Each equilibrium is a constant solution, and two of them stay apart.",
}
