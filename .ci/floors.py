"""Print constraints for pip that hold each dependency to its floor in pyproject.toml."""

import re
import sys
import tomllib
from pathlib import Path

TOOLS = {"test", "lint", "bench"}
"""Extras that users do not need."""

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = [needs for name, needs in project["optional-dependencies"].items() if name not in TOOLS]
for requirement in (need for needs in (project["dependencies"], *extras) for need in needs):
    if not (floor := re.match(r"([\w.-]+)(?:\[.*\])?>=([\w.]+)", requirement)):
        sys.exit(f"{requirement} has no floor: write it as NAME>=VERSION.")
    print(f"{floor[1]}=={floor[2]}")
