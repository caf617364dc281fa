"""The command line."""

import argparse
import contextlib
import functools
import math
import os
import sys
from collections.abc import Callable, Sequence
from io import BufferedIOBase

from .._errors import Error, InvalidError
from . import _run, _serve
from ._console import say
from ._job import Job, Need
from ._ray import connect


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"'{text}' is no setting; write NAME=VALUE")
    return name, value


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' must be a whole number from 1")
    return int(text)


def _gpus(text: str, least: float = 0) -> float:
    try:
        if least <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"'{text}' must be a number from {least}")


def _cpus(text: str) -> float:
    return _gpus(text, least=0.001)


def _by_stream(read: Callable[[str], float], text: str) -> tuple[str, float]:
    stream, _, share = text.rpartition("=")
    return stream, read(share)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("fovea-cluster", description="Run pipelines on Ray.")
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser("run", help="spread videos and pictures, and merge the results")
    serve = commands.add_parser("serve", help="keep live streams running, wherever there is room")
    status = commands.add_parser("status", help="say where each served stream is")
    for command in (run, serve):
        command.add_argument(
            "file", metavar="FILE", help="a pipeline file, or a bundled one's name"
        )
        command.add_argument("inputs", metavar="INPUT", nargs="*", default=[], help="a stream each")
        command.add_argument(
            "--set",
            action="append",
            type=_setting,
            default=[],
            metavar="NAME=VALUE",
            help="give a param, or a STEP.PROPERTY, a value",
        )
    for command in (run, serve, status):
        without = "the one on this machine" if command is status else "a new one on this machine"
        command.add_argument(
            "--address",
            default=os.environ.get("RAY_ADDRESS"),
            metavar="HOST:PORT",
            help=f"the Ray to join; by default RAY_ADDRESS, or else {without}",
        )
    run.add_argument("--cpus", type=_cpus, default=1.0, help="for each worker (1)")
    run.add_argument("--gpus", type=_gpus, default=0.0, help="for each worker (0)")
    run.add_argument("--batch", type=_count, default=32, help="pictures in each part (32)")
    run.add_argument(
        "--scratch",
        default=".",
        metavar="FOLDER",
        help="where parts wait to be merged; every machine must see it (the working folder)",
    )
    for name, read, default in (("--cpus", _cpus, 1.0), ("--gpus", _gpus, 0.0)):
        serve.add_argument(
            name,
            action="append",
            type=functools.partial(_by_stream, read),
            default=[("", default)],
            metavar="[STREAM=]SHARE",
            help=f"what each stream, or that one, needs ({default:g})",
        )
    serve.add_argument(
        "--group", type=_count, default=1, help="streams that share a process and its models (1)"
    )
    return parser


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    """Inputs may follow options, which argparse does not allow in a sub-command."""
    parser = _parser()
    options, rest = parser.parse_known_args(arguments)
    if rest and (options.command == "status" or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    options.inputs = [*getattr(options, "inputs", []), *rest]
    return options


def _perform(options: argparse.Namespace, stdout: BufferedIOBase) -> bool:
    if options.command == "status":
        with connect(options.address or "auto") as ray:
            _serve.status(ray, stdout)
        return True
    job = Job(options.file, tuple(options.inputs), tuple(options.set), os.getcwd())
    if options.command == "serve":
        groups = _serve.plan(job, dict(options.cpus), dict(options.gpus), options.group)
        with connect(options.address) as ray:
            _serve.serve(ray, job, groups, stdout)
        return True
    if not os.path.isdir(options.scratch):
        raise InvalidError(f"--scratch: there is no folder '{options.scratch}'")
    plan, need = _run.plan(job, options.batch), Need(options.cpus, options.gpus)
    with connect(options.address) as ray:
        return _run.run(ray, plan, need, os.path.abspath(options.scratch), stdout)


def main(arguments: Sequence[str] | None = None) -> int:
    """Gives the exit code, which means what `fovea`'s does."""
    options = _parse(arguments)
    # Ray prints its notices to standard output, where they would land among the results.
    with open(os.dup(1), "wb") as stdout, contextlib.redirect_stdout(sys.stderr):
        try:
            return 0 if _perform(options, stdout) else 1
        except (Error, OSError) as error:
            say(str(error) if ": error: " in str(error) else f"error: {error}")
            return 2 if isinstance(error, InvalidError) else 1
        except KeyboardInterrupt:
            say("interrupted: the outputs hold the parts that were merged")
            return 1
