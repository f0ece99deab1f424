"""`Store.certify`: bad arguments are refused before the run, and the file is written after it."""

import logging
import os
from collections.abc import Callable, Iterable

from ..errors import Error
from ..limits import path_text
from ..proof.certificate.file import header_line, write
from ..proof.certificate.subject import subject_of
from ..rules.interface import Rules
from ..search.certifying import Certifier
from ..search.engine import Strategy
from ..tools.output import File, check_output, whole_file
from ..values import Asked
from .results import Certificate, Position


def certify(
    rules: Rules, asked: Asked, file: File, inputs: Iterable[File | None], trust: Iterable[str],
    run: Callable[[Strategy], Position],
) -> Certificate:  # fmt: skip
    subject, name = subject_of(rules, trust), path_text(file, "A certificate's file")
    check_output(name, *inputs, subject.source)
    header_line(header := subject.header(asked.state) | {"trusts": subject.trusts})
    certifier = Certifier(subject, asked.state)
    answer = run(certifier.strategy)
    assert answer.run is not None
    if certifier.transcript is None:
        return Certificate(None, answer.value, None, None, subject.trusts, subject.game, answer.run)
    if answer.value is None:
        raise Error(f"{answer.caveat} A certificate knows no clock, so none was written.")
    if answer.caveat is not None:
        logging.getLogger(__name__).info("%s The certificate knows no clock.", answer.caveat)
    numbers, positions = certifier.transcript
    with whole_file(name) as partial:
        write(partial, header | {"value": answer.value, "positions": positions}, numbers)
    size = os.path.getsize(name)
    return Certificate(
        name, answer.value, positions, size, subject.trusts, subject.game, answer.run
    )
