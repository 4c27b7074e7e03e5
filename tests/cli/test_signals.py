"""A signal stops a command wherever it finds it, and only once."""

import subprocess
import sys

import pytest

COMMAND = """
import signal, sys, time
from contextlib import suppress
from myocohort_services.cli.signals import stopping_on_signals
from myocohort_services.cli.terminal import explaining

def send():
    signal.raise_signal(signal.{name})

def in_a_destructor():
    type("Doomed", (), {{"__del__": lambda _: send()}})()

def in_a_careless_library():
    with suppress(BaseException):
        send()

@explaining
def command():
    try:
        {place}()
        time.sleep({seconds})
        print("went on")
    finally:
        time.sleep(0.2)
        print("tidied")

signal.signal(signal.{name}, signal.{inherited})
with stopping_on_signals():
    command()
"""


def ending(**parts):
    done = subprocess.run([sys.executable, "-c", COMMAND.format(**parts)], capture_output=True, text=True)
    return done.returncode, done.stdout


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
@pytest.mark.parametrize("place", ["send", "in_a_destructor", "in_a_careless_library"])
def test_a_signal_is_never_lost_and_lets_the_command_tidy_up(name, place):
    assert ending(name=name, place=place, inherited="SIG_DFL", seconds=10) == (1, "tidied\n")


@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP"])
def test_a_command_that_was_started_to_outlive_its_terminal_does(name):
    assert ending(name=name, place="send", inherited="SIG_IGN", seconds=0) == (0, "went on\ntidied\n")
