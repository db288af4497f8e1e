"""`check` loads what its certificate needs, which keeps the code that a verdict trusts small."""

import subprocess
import sys
from pathlib import Path

ELSEWHERE = (
    *("search", "simulation", "reports", "studies", "lemmas", "families", "models.equations"),
    *("models.datafiles.binary", "models.datafiles.delimited", "checker.smt", "expressions.solver"),
    *("checker.spectra", "checker.lyapunov", "checker.error_system", "checker.existence"),
)


def test_a_plain_network_loads_no_other_rule_and_no_file_reader():
    code = "import sys, fracverify; print(fracverify.check(sys.argv[1]).verdict, *sys.modules)"
    certificate = Path(__file__).parents[1] / "released" / "0.1.0" / "hopfield.json"
    ran = subprocess.run(
        [sys.executable, "-c", code, certificate], capture_output=True, text=True, check=True
    )
    verdict, *modules = ran.stdout.split()
    assert verdict == "proved"
    assert [
        name for name in modules if name.startswith(tuple(f"fracverify.{part}" for part in ELSEWHERE))
    ] == []
