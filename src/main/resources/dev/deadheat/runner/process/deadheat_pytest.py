"""Deadheat's pytest plugin. It lists the tests, and starts each run after collection."""

from __future__ import annotations

import ctypes
import gc
import json
import os
import sys
import threading
from collections.abc import Generator

import pytest

LATE_START = "DEADHEAT_STARTS_LATE"
HAS_EARLY_THREADS = "DEADHEAT_PYTEST_HAS_EARLY_THREADS"
LISTING = "DEADHEAT_PYTEST_LISTING"

first_environment = dict(os.environ)
listing = os.environ.pop(LISTING, None)


def start_runs() -> None:
    """Makes this process the fork server. Returns once in each run."""
    if os.environ.pop(LATE_START, None) is None:
        return
    sys.stdout.flush()
    # A run's collector then neither copies the imports' pages nor depends on their history.
    gc.collect()
    gc.freeze()
    # PyDLL keeps the GIL.
    ctypes.PyDLL(None).deadheat_start_runs()


def has_threads() -> bool:
    return len(os.listdir("/proc/self/task")) > 1


def end_early_threads() -> None:
    """A run would lack the threads that imports have started."""
    if LATE_START not in os.environ or not has_threads():
        return
    # Pools such as OpenBLAS's stop at a fork, and start again when needed.
    if ctypes.PyDLL(None).fork() == 0:
        os._exit(0)
    os.wait()
    if has_threads():
        environment = first_environment | {HAS_EARLY_THREADS: "1"}
        os.execve(sys.executable, sys.orig_argv, environment)


def hide_from_children() -> None:
    """Deadheat put its own entry first in each of these lists."""
    for name, separator in (("PYTEST_PLUGINS", ","), ("PYTHONPATH", ":")):
        if rest := os.environ.pop(name, "").partition(separator)[2]:
            os.environ[name] = rest


hide_from_children()
if os.environ.pop(HAS_EARLY_THREADS, None):
    start_runs()


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config,
) -> Generator[None, None, None]:
    # Captured descriptors would lose the last words of a crash, and all runs would share a file.
    if early_config.known_args_namespace.capture == "fd":
        early_config.known_args_namespace.capture = "sys"
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, None, None]:
    # The workers of pytest-xdist would start Python again in each run.
    if hasattr(config.option, "numprocesses"):
        config.option.numprocesses = 0
    yield


def pytest_collection_finish(session: pytest.Session) -> None:
    if listing is None:
        return
    here = session.config.invocation_params.dir
    tests = [
        os.path.relpath(item.path, here) + "".join(item.nodeid.partition("::")[1:])
        for item in session.items
    ]
    paths = session.config.option.file_or_dir
    with open(listing, "w", encoding="utf-8") as file:
        json.dump({"python": sys.executable, "paths": paths, "tests": tests}, file)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> Generator[None, None, None]:
    if listing is not None or session.testsfailed or not session.items:
        yield
        return
    end_early_threads()
    start_runs()
    progress = Progress()
    session.config.pluginmanager.register(progress)
    yield
    # Python's own end takes longer than most tests. It matters only to threads that are left.
    if progress.ended == len(session.items) and threading.active_count() == 1:
        end_run(session)


class Progress:
    """Counts the tests that have reached their end."""

    ended = 0

    def pytest_runtest_logfinish(self) -> None:
        self.ended += 1


def end_run(session: pytest.Session) -> None:
    status = pytest.ExitCode.TESTS_FAILED if session.testsfailed else pytest.ExitCode.OK
    terminal = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.testsfailed and terminal is not None:
        session.config.hook.pytest_terminal_summary(
            terminalreporter=terminal, exitstatus=status, config=session.config
        )
    sys.stdout.flush()
    sys.stderr.flush()
    ctypes.PyDLL(None).fflush(None)
    os._exit(status)
