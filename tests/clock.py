"""A clock for runs that moves only when it is read, so that limits fall at the same steps."""

from negastore.search import budget, pace


class Clock:
    def __init__(self, monkeypatch, step):
        self.now, self.step = 0.0, step
        self.alarm = None
        """A time, and what to do once when it comes."""
        for module in (budget, pace):
            monkeypatch.setattr(module, "monotonic", self.read)

    def read(self):
        self.now += self.step
        if self.alarm is not None and self.now >= self.alarm[0]:
            (_, action), self.alarm = self.alarm, None
            action()
        return self.now
