"""The `dsnn-bench` program: it tunes its own process, and runs the commands in it."""

import atexit
import gc

from dsnn_bench.cli.main import OWN_PROCESS, main

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def launch() -> None:
    # The libraries' objects never die, yet Python would search them for cycles again and again
    # while importing, and once more at exit.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    main(prog_name="dsnn-bench", obj=OWN_PROCESS)
