"""A build: forwards through the tiers, and then backwards."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...db.tablebases import CensusRow
from ...errors import GameError
from ...rules.children import rows_of, states_of
from ...rules.interface import Rules
from ...values import Array, swapped
from .. import blocks
from ..blocks import DIRECTORY, Directory
from ..outcomes import NO_DISTANCE
from ..reading import Tablebases, TierIndex
from . import packing, retrograde
from .backwards import Backwards, MissingError, percent
from .expanding import Expander
from .forecast import Forecast
from .forwards import Forwards
from .runner import Runner
from .scratch import DamagedError, ScratchError
from .state import Stage, Tier
from .tasks import UnsharedError
from .work import Work

MOST_MENDINGS = 3
"""Of files that this run wrote, with no tier finished in between."""
WAITING_SHARE = 0.05
"""Of the memory, for blocks on their way to the store."""


def looking_up(tablebases: Tablebases, rules: Rules) -> Callable[[Array], Array]:
    """Gives the outcomes of keys."""

    def find(keys: Array) -> Array:
        states = states_of(rules, swapped(keys))
        return tablebases.find(rules.identify(states)[1] if rules.tabled else states)

    return find


class Build:
    def __init__(
        self, work: Work, runner: Runner, earlier: Tablebases, expanded: Callable[[int], None]
    ) -> None:
        self._work, self._runner, self._rules, self._expanded = work, runner, runner.rules, expanded
        self._earlier = looking_up(earlier, runner.rules) if earlier else None
        self._expander, self.forecast = Expander(runner), Forecast(work)
        self._mendings = self._waiting = 0

    def finish(self, root: Array) -> None:
        """Go on until the tablebase is whole. `root` is a state in an array of its own."""
        work, rules = self._work, self._rules
        row = rows_of(rules, rules.tabled(root) if rules.tabled else root)
        while not work.record.whole:
            try:
                if work.progress.phase == "expanding":
                    parts = self._runner, self._expander, self._earlier
                    Forwards(work, *parts, self._found).run(row)
                    work.progress.phase = "solving"
                self._solve()
            except UnsharedError:
                self._runner.shared = False
            except DamagedError as error:
                self._mendings += error.args[0] not in work.inherited
                if self._mendings > MOST_MENDINGS:
                    folder = work.scratch.folder
                    raise ScratchError(f"The files in {folder} keep getting damaged.") from None
                work.mend({error.args[0]})
            except MissingError as error:
                [state] = states_of(rules, swapped(error.args[0][:1]))
                raise GameError(
                    f"A move leads to position {rules.format(state)!r}, and none did before. The "
                    "rules and tier must always give the same answers. Mend them, and use a new "
                    "store."
                ) from None

    def _note(self, phase: str, tier: Tier, text: str) -> None:
        tiers = self._rules.tiers
        where = f" tier {tiers.describe(tier.number)}" if tiers else ""
        self._runner.pacer.doing(phase, f"{phase}{where}: {text}{self.forecast.text}")

    def _found(self, tier: Tier, ply: int, expanded: int) -> None:
        self._expanded(expanded)
        self.forecast.at(tier, 0)
        self._note("expanding", tier, f"ply {ply}, {tier.count:,} found")

    def _solve(self) -> None:
        work, runner = self._work, self._runner
        tiers = sorted(work.tiers.values(), key=lambda tier: tier.number, reverse=True)
        left = [tier for tier in tiers if tier.count and not tier.index]
        retrograde.check_memory(runner, max((tier.count * tier.inner for tier in left), default=0))
        needed = [tier for tier in tiers if tier.index]
        for tier in left:
            note, packing_note = (
                partial(self._note, doing, tier) for doing in ("solving", "packing")
            )
            backwards = Backwards(work, runner, self._expander, self._load, self._earlier, note)
            packer = packing.Packer(work, runner, self._add_blocks, packing_note)
            steps, stage = [*backwards.steps(tier), packer.enter, packer.pack], work.stage
            for step in steps[stage.step :]:
                self.forecast.at(tier, stage.step / len(steps))
                step(tier)
                stage.step, stage.done = stage.step + 1, 0
            self._close(tier)
            for lower in [lower for lower in (*needed, tier) if lower.above >= tier.number]:
                work.drop(lower.solved)
                work.changed.add(lower.number)
            needed = [lower for lower in (*needed, tier) if lower.above < tier.number]
        self._conclude(tiers)

    def _close(self, tier: Tier) -> None:
        work, stage = self._work, self._work.stage
        work.last_block += stage.blocks
        tier.solved, tier.census = stage.solved, stage.census
        tier.index, tier.bytes = work.last_block, stage.bytes
        work.drop([layer.run for layer in tier.layers])
        tier.layers, work.stage, self._mendings = [], Stage(), 0
        work.changed.add(tier.number)

    def _add_blocks(self, data: list[bytes]) -> None:
        work = self._work
        work.writer.add_blocks(work.record.number, work.last_block + work.stage.blocks + 1, data)
        self._waiting += sum(map(len, data))
        if self._waiting > WAITING_SHARE * self._runner.memory:
            work.writer.flush()
            self._waiting = 0

    def _load(self, tier: Tier) -> None:
        """Make a finished tier's runs again from its blocks, if they have been lost."""
        work, done = self._work, sum(run.count for run in tier.solved)
        if done == tier.count:
            return
        work.writer.flush()
        index = TierIndex(work.writer, work.record.number, tier.index, len(work.palette.outcomes))
        packed = index.each(
            work.writer, int(np.searchsorted(np.cumsum(index.counts), done, "right"))
        )
        for call, runs in packing.on_blocks(self._runner, packing.unpack, packed):
            tier.solved += runs
            work.changed.add(tier.number)
            self._note("loading", tier, percent(done := done + call.rows, tier.count))

    def _conclude(self, tiers: list[Tier]) -> None:
        work, number, tally = self._work, self._work.record.number, packing.Tally([])
        indexes = {tier.number: tier.index for tier in tiers if tier.index}
        data = blocks.encode_directory(
            Directory(work.progress.tiering, indexes, work.palette.outcomes)
        )
        work.writer.add_blocks(number, DIRECTORY, [data])
        for tier in tiers:
            tally.add(tier.census)
        outcomes = work.palette.outcomes.tolist()
        census = [
            CensusRow(ply, low, high, None if plies == NO_DISTANCE else plies, count,
                      bytes.fromhex(example), unfolded)
            for ply, code, count, unfolded, example in tally.census
            for low, high, plies, _ in [outcomes[code]]
        ]  # fmt: skip
        census.sort(key=lambda row: (row.ply, row.low, row.high, row.distance or 0))
        work.writer.add_census(number, census)
        work.writer.drop_work(number)
        work.progress.phase, size = "applying", len(data) + sum(tier.bytes for tier in tiers)
        work.save(whole=True, positions=sum(tier.count for tier in tiers), bytes=size)
