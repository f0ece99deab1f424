"""Record a release's surface: `ITS_PYTHON -m tests.released.record ITS_CHECKOUT`.

Run it with the Python that has that release installed. Every later release must keep what it
records, so a record is never written again.
"""

import json
import re
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.released import observe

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
    }


if __name__ == "__main__":
    checkout, record = Path(sys.argv[1]), Path(__file__).with_name(version("negastore"))
    with tempfile.TemporaryDirectory() as scratch:
        found = surface(Path(scratch))
    record.mkdir()
    (record / "surface.json").write_text(json.dumps(found, indent=1) + "\n")
    for page in [checkout / "README.md", *checkout.glob("docs/*.md")]:
        if page.stem not in NEED_MORE and (examples := FENCED.findall(page.read_text("utf-8"))):
            (record / page.name).write_text("\n".join(examples), "utf-8")
