"""What users can see of the installed negastore, as plain data.

Records were made with this, so it may come to observe more. It observes only what the manual
shows: names, and not their order, defaults or types.
"""

import dataclasses
import hashlib
import http.client
import inspect
import json
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import typer.main

import negastore
from negastore.cli.app import app
from tests import commands

OWN = Path(__file__).parent / "games"
VIEWS = ("positions", "moves", "evidence", "roots", "batches", "distances", "priors", "census")
MOST_PLIES = 24

# A game, and the position that its walk starts from.
GAMES = {
    "tictactoe": ("tictactoe", None),
    "mnk": ("mnk:m=5,n=4,k=4", None),
    "mnk without symmetry": ("mnk:m=4,n=4,k=3,symmetry=off", None),
    "mnk of many words": ("mnk:m=11,n=9,k=5", "f5 a1 k9"),
    "connect4": ("connect4", None),
    "connect4 without symmetry": ("connect4:width=5,height=4,score=exact,symmetry=off", None),
    "connect4 of many words": ("connect4:width=11,height=7", "4 10 5"),
    "number": ("number", "1000"),
    "go": ("go:width=4,height=3", ".xo./xo.o/.xo. x"),
    "go without symmetry": ("go:width=3,height=3,symmetry=off", ".../.x./... o passes=1"),
    "go with komi": ("go:komi=7.5", "E5 C3"),
    "life and death": (f"{OWN}/corner.sgf", None),
    "life and death for White": (f"{OWN}/corner.sgf:to_play=W", None),
    "graph file": (f"{OWN}/graph.json", None),
    "class of all types": (f"{OWN}/pieces.py:Mixed", None),
    "class of strings": (f"{OWN}/pieces.py:Word", None),
    "class of integers": (f"{OWN}/pieces.py:Count", None),
    "chess": ("chess", None),
    "chess with special moves": ("chess", "r3k2r/1P6/8/3pP3/8/8/6p1/R3K2R w KQkq d6"),
    "openspiel merged": ("openspiel:game=hex,board_size=3", None),
    "openspiel with extra turns": ("openspiel:game=dots_and_boxes", None),
    "openspiel by history": ("openspiel:game=misere(game=mnk(m=3,n=3,k=3))", None),
    "chess with symmetry": ("chess:symmetry=on", "8/8/8/3k4/8/8/1R6/6K1 w"),
    "compiled class": (f"{OWN}/heaps.py:Heaps", None),
}


def names():
    """Every public name, with a function's parameters, or a class's bases and fields."""
    found = {}
    for name in negastore.__all__:
        thing = getattr(negastore, name)
        found[name] = _described(thing)
        if inspect.isclass(thing) and not issubclass(thing, Exception):
            for member in dir(thing):
                if member[0] != "_":
                    found[f"{name}.{member}"] = _described(getattr(thing, member))
    return found


def _described(thing):
    if inspect.isclass(thing):
        public = [*negastore.__all__, "Exception", "ValueError"]
        found = {"bases": [base.__name__ for base in thing.__mro__[1:] if base.__name__ in public]}
        if dataclasses.is_dataclass(thing):
            found["fields"] = [field.name for field in dataclasses.fields(thing)]
        return found
    if inspect.isfunction(thing):
        parameters = inspect.signature(thing).parameters.values()
        return {"parameters": {p.name: _parameter(place, p) for place, p in enumerate(parameters)}}
    return {}


def _parameter(place, parameter):
    found = {} if parameter.kind is parameter.KEYWORD_ONLY else {"place": place}
    if parameter.default is not parameter.empty:
        found["optional"] = True
    return found


def flags():
    """Each command's arguments in order, its flags with what they take, and those it requires."""
    root = typer.main.get_command(app)
    found = {}
    for name, command in {"negastore": root, **root.commands}.items():
        options = [option for option in command.params if option.opts[0][0] == "-"]
        found[name] = {
            "arguments": [argument.name for argument in command.params if argument not in options],
            "flags": {flag: not option.is_flag for option in options for flag in option.opts},
            "required": [option.opts[0] for option in options if option.required],
        }
    return found


def options():
    return {game["name"]: game["options"] for game in commands.run_json("games")}


def shape(value):
    """JSON with types in place of values, and one item of each list."""
    if isinstance(value, dict):
        return {name: shape(item) for name, item in value.items()}
    if isinstance(value, list):
        return [shape(item) for item in value[:1]]
    return None if value is None else type(value).__name__


def printed(folder):
    """The shape of the first object that each command prints."""
    lines = (
        "uct a.db --game tictactoe --playouts 200",
        "solve a.db --strategy full",
        "query a.db --position b2",
        "line a.db",
        "status a.db",
        "verify a.db",
        "export a.db a.csv",
        "copy a.db b.db",
        "upgrade a.db",
        "games",
    )
    asked = [
        *map(str.split, lines),
        ["sql", "a.db", "SELECT * FROM positions WHERE visits > 100"],
        ["tsumego", "c.db", OWN / "corner.sgf"],
    ]
    labelled = {words[0]: words for words in asked} | {
        "merge": ["merge", "a.db", "b.db", "d.db"],
        "solve a tablebase": ["solve", "d.db", "--strategy", "tablebase", "--position", "a1 b1"],
        "status with a tablebase": ["status", "d.db"],
        "certify": ["certify", "e.db", "e.cert", "--game", f"{OWN}/nim.py:Nim"],
    }
    return {
        label: shape(commands.run_json(*words, cwd=folder)[0]) for label, words in labelled.items()
    }


def views(db):
    with negastore.open(db, "number") as store:
        return {view: store.sql(f"SELECT * FROM {view}").columns for view in VIEWS}


def exports(folder):
    import pyarrow.parquet

    found = {}
    with negastore.open(folder / "exported.db", "tictactoe") as store:
        store.uct(playouts=10)
        store.solve(strategy="tablebase")
        for of in ("positions", "tablebase", "visits"):
            label = "" if of == "positions" else f" of {of}"
            store.export(csv := folder / f"{of}.csv", of=of)
            store.export(parquet := folder / f"{of}.parquet", of=of)
            found[f"csv{label}"] = csv.read_text("utf-8").splitlines()[0].split(",")
            found[f"parquet{label}"] = pyarrow.parquet.read_schema(parquet).names
    return found


def boards():
    """What `board` gives, for each kind of board."""
    found = {}
    for name, position in {
        "tictactoe": "a1 b1 a2 b2 a3", "connect4": "1212121", "go": None, "life and death": None,
        "chess": None,
    }.items():  # fmt: skip
        game, start = GAMES[name]
        with negastore.open(":memory:", game, lazy=True) as store:
            found[name] = json.loads(json.dumps(store.board(position or start)))
    return found


def routes(folder):
    """The parameters of the promised routes, and the status and shape of some answers."""
    with negastore.open(folder / "served.db", "number") as store:
        store.solve()
        key = f"{store.query().key:016x}"
    requests = (
        "GET /",
        "GET /docs",
        "GET /api/position",
        "GET /api/position?position=15",
        f"GET /api/position?key={key}",
        "GET /api/line",
        "GET /api/line?position=17",
        f"GET /api/line?key={key}",
        "GET /api/status",
        "GET /api/position?position=nonsense",
        "GET /api/status?unknown=1",
        "GET /api/nothing",
        "POST /api/status",
        "GET /api/position?position=21&think=20",
        "GET /api/line?position=21&think=20",
        "GET /api/position?think=21",
    )
    with commands.start("serve", folder / "served.db", "--port", 0, "--json") as server:
        try:
            announced = json.loads(server.stdout.readline())
            address = urlsplit(announced["url"]).netloc
            answers = {request: _answer(address, request) for request in requests}
            paths = _fetch(address, "GET /openapi.json")[1]["paths"]
        finally:
            server.kill()
    parameters = {
        path: [parameter["name"] for parameter in methods["get"].get("parameters", [])]
        for path, methods in paths.items()
    }
    return {"announced": shape(announced), "parameters": parameters, "answers": answers}


def _answer(address, request):
    status, body = _fetch(address, request)
    return {"status": status, "body": shape(body)}


def _fetch(address, request):
    with closing(http.client.HTTPConnection(address, timeout=120)) as connection:
        connection.request(*request.split())
        answer = connection.getresponse()
        is_json = "json" in answer.getheader("content-type")
        return answer.status, json.load(answer) if is_json else None


def walk(name, db):
    """One game played by a fixed rule. For each position: its text, key, packed state and moves,
    and a digest of its children's texts and keys."""
    game, text = GAMES[name]
    steps = []
    with negastore.open(db, game) as store:
        for _ in range(MOST_PLIES):
            at = store.solve(text, strategy="full", batch_size=1, max_batches=1, workers=1)
            signed = at.key - (at.key >> 63 << 64)
            (row,) = store.sql(f"SELECT state AS packed FROM positions WHERE key = {signed}")
            children = json.dumps([[move.position, move.key] for move in at.moves])
            digest = hashlib.sha256(children.encode()).hexdigest()[:16]
            moves = " ".join(move.move for move in at.moves)
            steps.append(" | ".join([at.position, f"{at.key:016x}", row["packed"], moves, digest]))
            if not at.moves:
                break
            text = at.moves[int(digest, 16) % len(at.moves)].position
    return steps


def seeds(folder):
    """Keys from seeds other than the default."""
    found = {"table": negastore.zobrist_table((2, 2), seed=7).tolist()}
    for number, game in enumerate(("connect4", "go:width=3,height=2", f"{OWN}/pieces.py:Word")):
        old, new = folder / f"old{number}.db", folder / f"new{number}.db"
        negastore.open(old, game).close()
        negastore.copy(old, new, zobrist_seed=5, game=game)
        with negastore.open(new, game) as store:
            found[game.split(":")[-1]] = [move.key for move in store.query().moves]
    return found
