"""A command that runs while its input is still being sent."""
import select
import signal
import subprocess
import time
import unittest
from typing import Any, Optional

from support.command import Word, command_line

RAW_ITM = "--protocol", "itm", "--framing", "raw"
PATIENCE = 60


class Running:
    """The command, with its output gathered as it comes."""

    def __init__(self, test: unittest.TestCase, *words: Word, **how: Any) -> None:
        self.process: Any = subprocess.Popen(command_line(words), stdout=subprocess.PIPE,
                                             bufsize=0, stderr=subprocess.PIPE, **how)
        self.text = {self.process.stdout: b"", self.process.stderr: b""}
        test.addCleanup(self.process.__exit__, None, None, None)
        test.addCleanup(self.process.kill)

    def wait_for(self, wanted: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while not any(wanted.encode() in text for text in self.text.values()):
            ready = select.select(list(self.text), [], [], PATIENCE)[0]
            pieces = {pipe: pipe.read(1 << 16) for pipe in ready}
            if time.monotonic() > deadline or not any(pieces.values()):
                raise AssertionError(f"{wanted!r} never came: {self.text.values()}")
            for pipe, piece in pieces.items():
                self.text[pipe] += piece

    def finish(self, rest: Optional[bytes] = None) -> tuple[str, str]:
        ends = self.process.communicate(rest, timeout=PATIENCE)
        out, notes = ((text + end).decode() for text, end in zip(self.text.values(), ends))
        assert self.process.returncode == 0, notes
        return out, notes

    def interrupt(self) -> tuple[str, str]:
        self.process.send_signal(signal.SIGINT)
        self.process.stdin, held_open = None, self.process.stdin
        try:
            return self.finish()
        finally:
            self.process.stdin = held_open
