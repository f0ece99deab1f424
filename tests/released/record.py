"""Record this checkout as the release that pyproject.toml names: `python -m tests.released.record`.

Every later release must keep what it records, so a record is never written again.
"""

import json
import re
import tempfile
import tomllib
from pathlib import Path

from tests.released import observe

FOLDER = Path(__file__).parent
CHECKOUT = FOLDER.parents[1]
FENCED = re.compile(r"^```(?:python|sh|sql|json)\n.*?^```\n", re.DOTALL | re.MULTILINE)
NEED_MORE = {"explorer", "performance", "scaling"}
"""Pages whose examples need a fixed port, half an hour, or other machines."""


def surface(folder):
    return {
        "names": observe.names(),
        "flags": observe.flags(),
        "options": observe.options(),
        "printed": observe.printed(folder),
        "views": observe.views(folder / "views.db"),
        "exports": observe.exports(folder),
        "routes": observe.routes(folder),
        "walks": {name: observe.walk(name, folder / f"{name}.db") for name in observe.GAMES},
        "seeds": observe.seeds(folder),
        "boards": observe.boards(),
    }


def record(target):
    if target.exists():
        raise SystemExit(f"{target.name} is recorded already. Raise the version in pyproject.toml.")
    with tempfile.TemporaryDirectory() as scratch:
        found = surface(Path(scratch))
    target.mkdir()
    (target / "surface.json").write_text(json.dumps(found, indent=1) + "\n")
    for page in [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")]:
        if page.stem not in NEED_MORE and (examples := FENCED.findall(page.read_text("utf-8"))):
            (target / page.name).write_text("\n".join(examples), "utf-8")


def records():
    """The folder of each recorded release."""
    return sorted(file.parent for file in FOLDER.glob("*/surface.json"))


if __name__ == "__main__":
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"]
    record(FOLDER / project["version"])
