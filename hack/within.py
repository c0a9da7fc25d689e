#!/usr/bin/env python3
"""Runs a test suite, and ends it with the names of its stuck tests if it passes a time limit.

Usage: hack/within.py MINUTES COMMAND...
"""

import os
import re
import signal
import subprocess
import sys
import threading
from typing import IO

# Rust's test runner names a test once it has run for a minute or, with one thread, before it starts.
STARTED = re.compile(r"^test (\S+) (?:has been running|\.\.\. $)", re.MULTILINE)
ENDED = re.compile(r"^test (\S+) \.\.\. .*\n", re.MULTILINE)


def relay(source: IO[bytes], seen: bytearray) -> None:
    while chunk := os.read(source.fileno(), 65536):
        seen += chunk
        sys.stdout.buffer.write(chunk)
        sys.stdout.flush()


def main() -> None:
    minutes, *command = sys.argv[1:]
    # A group of its own, so that the tests end with the cargo that started them.
    suite = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, preexec_fn=os.setpgrp)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    seen = bytearray()
    reader = threading.Thread(target=relay, args=(suite.stdout, seen), daemon=True)
    reader.start()
    try:
        code = suite.wait(float(minutes) * 60)
    except subprocess.TimeoutExpired:
        output = seen.decode(errors="replace")
        stuck = sorted(set(STARTED.findall(output)) - set(ENDED.findall(output))) or [" ".join(command)]
        sys.exit(f"\nThe suite has passed its limit of {minutes} minutes. Still running: {', '.join(stuck)}")
    finally:
        if suite.poll() is None:
            os.killpg(suite.pid, signal.SIGKILL)
        reader.join(5)
    sys.exit(code)


if __name__ == "__main__":
    main()
