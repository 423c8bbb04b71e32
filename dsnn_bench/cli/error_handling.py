"""Turn errors into messages on stderr, and exit statuses."""

import errno
import io
import logging
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import click

from dsnn_bench.core.errors import FitError, InputError, listing

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)
_ADVICE = {
    "run": " `run` keeps its finished fits, and continues from them.",
    "fit": " No model was saved, and `fit` starts again from the beginning.",
}


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = {logging.WARNING: "Warning: ", logging.ERROR: "Error: "}.get(record.levelno, "")
        # A live progress bar makes room for what goes to sys.stderr, but not for click's stream.
        print(prefix + self.format(record), file=sys.stderr, flush=True)


class ErrorHandlingGroup(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        log = logging.getLogger("dsnn_bench")
        log.handlers, log.level = [_Stderr()], logging.INFO
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A file gets UTF-8. A legacy terminal shows what it can, and must not lose a run.
            encoding = None if sys.stdout.isatty() else "utf-8"
            sys.stdout.reconfigure(encoding=encoding, errors="replace")
        try:
            return super().invoke(ctx)
        except (InputError, FitError) as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(BAD_INPUT if isinstance(error, InputError) else FAILED)
        except OSError as error:
            if error.filename is not None:
                click.echo(f"Error: {error.filename}: {error.strerror}; check the path", err=True)
            elif error.errno in _NO_ROOM:
                click.echo(f"Error: cannot write the output ({error.strerror})", err=True)
                with suppress(OSError):  # Left open, it would fail again as Python exits.
                    sys.stdout.close()
            else:
                raise
            ctx.exit(BAD_INPUT)
        except MemoryError:
            remedy = "use fewer folds, rows or --jobs, or raise the limit"
            click.echo(f"Error: out of memory; {remedy}", err=True)
            ctx.exit(BAD_INPUT)
        except KeyboardInterrupt:
            click.echo(f"Interrupted.{_ADVICE.get(ctx.invoked_subcommand or '', '')}", err=True)
            ctx.exit(INTERRUPTED)


def refuse_left_out(datasets: Sequence[str]) -> None:
    """Fail if a study left datasets out. Call it last, when their causes have been logged."""
    if datasets:
        raise InputError(f"left out {listing(datasets)}; the causes are above")
