"""What the benchmarks share: where things are, and how results get into the docs."""

import os
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RUNS = ROOT / "benchmarks/.runs"


def data_folder():
    if "ODDCAM_DATA" not in os.environ:
        sys.exit("Set ODDCAM_DATA to the folder of real footage; docs/evaluation.md describes it.")
    return Path(os.environ["ODDCAM_DATA"]).resolve()


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def publish(page, name, text):
    """Replace what stands between a docs page's two `<!-- name -->` marks."""
    path, mark = ROOT / "docs" / page, f"<!-- {name} -->"
    block = f"{mark}\n{text}\n{mark}"
    path.write_text(re.sub(f"{mark}.*{mark}", lambda _: block, path.read_text(), flags=re.S))
    print(f"{name}\n{text}\n")
