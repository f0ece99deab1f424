"""An unfinished tablebase in its store: saving its `State`, and mending it when scratch is lost.

The store has a row for each tier, and one for the rest. A file is deleted only once a commit has
landed that does not list it.
"""

import hashlib
import json
import logging
import os
import secrets
import shutil
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from functools import partial
from pathlib import Path
from typing import Any

from ...db.tablebases import Record, TablebaseWriter
from ...rules.checks.users import has_tiers
from ...rules.children import row_form
from ...rules.interface import Rules
from .scratch import PATTERN, File, Scratch, remove_folder
from .state import Layer, Palette, Parents, Piece, Stage, State, Tier, Waiting

FORMAT = 2
REST, TIER = 0, 1
"""The kinds of rows."""
_CLASSES = {cls.__name__: cls for cls in (File, Layer, Parents, Piece, Stage, Tier, Waiting)}

_log = logging.getLogger(__name__)


@dataclass
class Progress:
    phase: str = "expanding"
    """Then `solving`, `applying` and `done`. It is whole from `applying` on."""
    nodes: int = 0
    """While applying: the nodes up to this id have yet to be looked up."""
    format: int = 1
    form: int = 0
    """The game's `row_form`."""
    tiering: str = ""
    token: str = field(default_factory=partial(secrets.token_hex, 8))
    home: str = ""
    """A digest of where the store is. A copy of it must not touch its scratch."""
    work_dir: str | None = None

    @classmethod
    def of(cls, record: Record) -> "Progress":
        stored = json.loads(record.progress)
        return cls(**{one.name: stored[one.name] for one in fields(cls) if one.name in stored})

    def folder(self, writer: TablebaseWriter, number: int) -> Path:
        if self.work_dir is None and writer.path is not None:
            return Path(f"{writer.path}-work", str(number))
        cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
        return Path(self.work_dir or cache / "negastore", f"work-{_digest(self.home + self.token)}")


def tidy(writer: TablebaseWriter) -> None:
    """Remove the scratch of whole tablebases. All must be committed."""
    for record in writer.records():
        if record.whole and (progress := Progress.of(record)).home == _home(writer):
            remove_folder(progress.folder(writer, record.number))
    if writer.path is not None:
        with suppress(OSError):
            os.rmdir(f"{writer.path}-work")


class Work(State):
    def __init__(self, writer: TablebaseWriter, root: int, work_dir: str | None) -> None:
        self.writer, records = writer, writer.records()
        own = [record for record in records if record.root == root]
        number = 1 + max((record.number for record in records), default=0)
        self.record = own[0] if own else Record(number, root, 0, 0, False, "")
        self.progress = progress = Progress.of(own[0]) if own else Progress()
        self._before = progress.folder(writer, self.record.number)
        if progress.home != _home(writer):
            progress.home, progress.work_dir, self._before = _home(writer), None, Path(os.devnull)
        if not self.record.whole:
            progress.work_dir = work_dir or progress.work_dir
        super().__init__(Scratch(progress.folder(writer, self.record.number), 0))
        self._listed: dict[int, File] = {}
        self._condemned: list[tuple[int, list[int]]] = []
        """Names, each after the count of commits before the one that unlists them."""
        self._deleter = ThreadPoolExecutor(1, "negastore-deleter")
        """Deleting gigabytes takes seconds, in which no task would be handed out."""
        self.last_block = 0
        """Of the tiers that are finished."""
        self.inherited: set[int] = set()
        """The names of the files that earlier runs wrote."""

    def resume(self, rules: Rules) -> None:
        progress, form = self.progress, row_form(rules)
        tiering = rules.tiers.name if rules.tiers else ""
        if not self.record.progress:
            pass
        elif progress.format != FORMAT:
            self._start_again("An earlier release began this build")
        elif not has_tiers(rules, progress.tiering):
            self._start_again("The game's tier has changed since this build began")
        elif not self._load():
            self._start_again("The record of this build is damaged")
        elif progress.form != form:
            _log.warning(
                "The game is not compiled as it was when this build began, so it starts again, "
                "apart from the tiers that are finished."
            )
            self._lose_all()
        progress.format, progress.form, progress.tiering = FORMAT, form, tiering
        self.inherited = set(self._listed)
        self._gather_files()

    def _load(self) -> bool:
        rest = None
        try:
            for kind, data in self.writer.work(self.record.number):
                row = json.loads(zlib.decompress(data), object_hook=self._decoded)
                if kind == TIER:
                    self.tiers[row.number] = row
                else:
                    rest = row
            self.stage, outcomes, count = rest  # type: ignore[misc]
        except (zlib.error, ValueError, TypeError, KeyError):
            return False
        self.palette = Palette(outcomes)
        self.last_block = max((tier.index for tier in self.tiers.values()), default=0)
        return bool(count == len(self.tiers))

    def _decoded(self, tagged: dict[str, list[Any]]) -> Any:
        [(name, values)] = tagged.items()
        if isinstance(found := _CLASSES[name](*values), File) and not found.inline:
            self._listed[found.name] = found
        return found

    def _start_again(self, why: str) -> None:
        _log.warning("%s, so it starts again.", why)
        self.writer.drop(self.record.number)
        self.tiers, self.stage, self.palette, self.last_block = {}, Stage(), Palette(), 0
        self.progress.phase, self._listed = "expanding", {}

    def _gather_files(self) -> None:
        """Bring them from the last run's folder, delete strays, and see that none is missing."""
        folder = self.scratch.folder
        with self.scratch.explained():
            if self._before.resolve() != folder.resolve() and self._before.is_dir():
                folder.mkdir(parents=True, exist_ok=True)
                for path in self._before.glob(PATTERN):
                    shutil.move(path, folder / path.name)
                remove_folder(self._before)
            remove_folder(folder, self._listed)
            sizes = {int(path.stem, 16): path.stat().st_size for path in folder.glob(PATTERN)}
        lost = {name for name, file in self._listed.items() if sizes.get(name) != 8 * file.size}
        if lost := lost - {*self.dropped}:
            self.mend(lost)

    def mend(self, names: set[int]) -> None:
        """Go back as far as it takes to make some files again."""
        unfinished = [tier for tier in self.tiers.values() if not tier.index]
        positions = files_in([[tier.waiting, tier.layers, tier.seen] for tier in unfinished])
        _log.warning(
            "Scratch files in %s are missing or damaged, and are being made again.",
            self.scratch.folder,
        )
        if names & {file.name for file in positions}:
            self._lose_all()
            return
        for tier in self.tiers.values():
            if names & {file.name for file in files_in([tier.pieces, tier.solved])}:
                shared = {one.run.name for other in unfinished for one in other.waiting}
                self.drop([file for file in files_in(tier.pieces) if file.name not in shared])
                self.drop(tier.solved)
                tier.pieces = []
                self.changed.add(tier.number)
        if self.progress.phase == "solving":
            self._lose_stage()

    def _lose_stage(self) -> None:
        self.drop(files_in(self.stage))
        self.stage = Stage()
        self.writer.drop_blocks(self.record.number, after=self.last_block)

    def _lose_all(self) -> None:
        """But the tiers that are finished, whose blocks are in the store."""
        self._lose_stage()
        self.drop(files_in(list(self.tiers.values())))
        self.tiers = {number: tier for number, tier in self.tiers.items() if tier.index}
        for tier in self.tiers.values():
            tier.solved = []
        self.writer.drop_work(self.record.number)
        self.changed, self.progress.phase = set(self.tiers), "expanding"

    def save(self, **changes: Any) -> None:
        """With the next commit. Files that only the tier in hand needs are not synced."""
        writer, number = self.writer, self.record.number
        self.record = self.record._replace(progress=json.dumps(asdict(self.progress)), **changes)
        writer.save(self.record)
        if self.record.whole:
            return
        self.delete_dropped()
        before = set(self._listed)
        for tier in self.changed:
            writer.put_work(number, TIER, tier, self._encoded(self.tiers[tier]))
        writer.before_commit(partial(self.scratch.sync, self._listed.keys() - before))
        rest = [self.stage, self.palette.outcomes.tolist(), len(self.tiers)]
        writer.put_work(number, REST, 0, self._encoded(rest))
        self._condemned.append((writer.settled_commits(), self.dropped))
        for name in self.dropped:
            self._listed.pop(name, None)
        self.changed, self.dropped = set(), []

    def _encoded(self, row: Any) -> bytes:
        def tagged(value: Any) -> dict[str, list[Any]]:
            if isinstance(value, File) and not value.inline:
                self._listed[value.name] = value
            return {type(value).__name__: list(vars(value).values())}

        return zlib.compress(json.dumps(row, default=tagged, separators=(",", ":")).encode(), 1)

    def delete_dropped(self) -> None:
        """Those that no commit lists."""
        names = [name for name in self.dropped if name not in self._listed]
        self.dropped = [name for name in self.dropped if name in self._listed]
        while self._condemned and self._condemned[0][0] < self.writer.commits:
            names += self._condemned.pop(0)[1]
        if names:
            self._deleter.submit(self.scratch.delete, names)

    def close(self) -> None:
        self._deleter.shutdown()


def files_in(value: Any) -> list[File]:
    if isinstance(value, File):
        return [value]
    parts = vars(value).values() if type(value) in _CLASSES.values() else value
    return (
        [] if isinstance(value, int | str | None) else [f for one in parts for f in files_in(one)]
    )


def _home(writer: TablebaseWriter) -> str:
    return _digest(str(writer.path or writer.label))


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
