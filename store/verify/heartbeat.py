"""Saying what a long check is doing."""

import logging
import time

FIRST_REPORT_SECONDS, MAX_REPORT_SECONDS = 5.0, 300.0


class Heartbeat:
    """Call it often. It logs `doing` at growing intervals."""

    def __init__(self) -> None:
        self.doing = ""
        self._began, self._next_report = time.monotonic(), FIRST_REPORT_SECONDS

    def __call__(self) -> None:
        if (seconds := time.monotonic() - self._began) >= self._next_report:
            self._next_report = seconds + min(seconds, MAX_REPORT_SECONDS)
            logging.getLogger(__name__).info("%.0f s  %s", seconds, self.doing)

    def note(self, phase: str | None, text: str) -> None:
        self.doing = text
