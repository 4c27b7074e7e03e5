"""Stands in for the agent of Ray's dashboard, which takes a second to start and has nothing to serve.

A node waits until its agent has written down a port, and ends when the agent does.
"""

import signal
import sys
from pathlib import Path

if __name__ == "__main__":
    given = {name: value for name, _, value in (each.partition("=") for each in sys.argv)}
    draft = Path(given["--session-dir"], "idle_agent")
    draft.write_text(given["--listen-port"])
    draft.rename(draft.with_name(f"dashboard_agent_listen_port_{given['--node-id']}"))
    signal.pause()
