"""Stands in for Ray's agents of the dashboard and of runtime environments, which are slow to start and idle.

A node waits until the first has written down its port, and ends when either does.
"""

import signal
import sys
from pathlib import Path

if __name__ == "__main__":
    given = {name: value for name, _, value in (each.partition("=") for each in sys.argv)}
    if port := given.get("--listen-port"):
        (draft := Path(given["--session-dir"], "idle_agent")).write_text(port)
        draft.rename(draft.with_name(f"dashboard_agent_listen_port_{given['--node-id']}"))
    signal.pause()
