#!/usr/bin/env bash
# Installs the last commit from a built wheel and from a git URL, outside the checkout, and runs the main job.
# Usage: tools/try_release.sh [PYTHON]
set -euo pipefail
python=${1:-python3}
source=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

main_job() {
    venv/bin/fracverify new hopfield --out net.toml
    venv/bin/fracverify certify net.toml --out proof.json > /dev/null
    venv/bin/fracverify check proof.json --model net.toml > /dev/null
    venv/bin/fracverify examples --out examples > /dev/null
    venv/bin/fracverify certify examples/delayed-network.toml > /dev/null
    venv/bin/fracverify prove square > /dev/null
    venv/bin/fracverify report net.toml --out report.html > /dev/null
    grep -q "Proof of Lemma" report.html
    venv/bin/python -c "import importlib.resources as r; assert (r.files('fracverify') / 'py.typed').is_file()"
    echo "$(venv/bin/python --version), $1: ok"
}

"$python" -m venv venv
venv/bin/pip install --quiet "git+file://$source"
main_job "from a git URL"

git clone --quiet "$source" clone
venv/bin/pip wheel --quiet --no-deps --wheel-dir dist ./clone
venv/bin/pip install --quiet --force-reinstall --no-deps dist/*.whl
main_job "from a wheel"
