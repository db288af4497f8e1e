"""`fracverify examples`."""

from pathlib import Path
from typing import Annotated

import typer

from fracverify.cli.options import AsJson, print_json
from fracverify.starters import EXAMPLES, write_new


def command(
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Copy them all into this folder.")
    ] = None,
    as_json: AsJson = False,
) -> int:
    """List the worked examples. `new NAME` prints one."""
    texts = {name: file.read_text(encoding="utf-8") for name, file in EXAMPLES.items()}
    if out is not None:
        write_new({out / f"{name}.toml": text for name, text in texts.items()}, folder=out)
    summaries = {
        name: text.partition("\n")[0].removeprefix("# ").partition(" Try:")[0] for name, text in texts.items()
    }
    if as_json:
        print_json({"examples": summaries})
    elif out is not None:
        print(f"Wrote {len(texts)} examples to {out}")
    else:
        print("\n".join(f"{name:<25}{summary}" for name, summary in summaries.items()))
    return 0
