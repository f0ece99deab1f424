"""Copies of the package's source, for processes that are to run another release of it."""

import os
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[1]


def install(folder):
    """The package's own folder, and an environment in which Python imports it from there."""
    package = folder / "negastore"
    for source, target in (("store", ""), ("cli", "cli"), ("migrations", "migrations")):
        shutil.copytree(ROOT / source, package / target, ignore=lambda *_: ["__pycache__"])
    environment = {name: text for name, text in os.environ.items() if "CACHE" not in name}
    return package, environment | {"PYTHONPATH": str(folder), "PYTHONDONTWRITEBYTECODE": "1"}
