"""Hosts on a bridge, each with its own address, processes and folders, inside the tests' namespace."""

import os
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from tests.cluster.processes import ROOT, kill_tree, wait_for
from tests.cluster.servers import require_isolation

BRIDGE, SUBNET = "bridge0", "192.0.2"


def _ip(words, check=True):
    subprocess.run(["ip", *words.split()], check=check, capture_output=not check)


class Network(ExitStack):
    """Leaving its `with` block ends its hosts, and leaves nothing but loopback."""

    def __init__(self, logs):
        super().__init__()
        self._logs = logs

    def __enter__(self):
        require_isolation()
        with ExitStack() as undo:
            # A bridge would otherwise take the address of one of its ports, and lose it with that port.
            _ip(f"link add {BRIDGE} address 02:00:00:00:00:01 type bridge")
            undo.callback(_ip, f"link delete {BRIDGE}")
            _ip(f"address add {SUBNET}.1/24 dev {BRIDGE}")
            _ip(f"link set {BRIDGE} up")
            self.push(undo.pop_all())
        return self

    def start(self, name, address, command, variables):
        """A new host that runs the command with no other variables than these, and its own HOME."""
        variables = variables | {"HOME": "/tmp/home", "PYTHONUNBUFFERED": "1"}
        variables["PYTHONPATH"] = f"{ROOT}/pipeline:{ROOT}/services"
        # The kernel ends all its processes with the first, and that one with the tests.
        apart = "setpriv --pdeathsig KILL unshare --net --mount --uts --ipc --pid --kill-child sh"
        arguments = [Path(__file__).with_name("host.sh"), name, address, BRIDGE, os.getpid(), ROOT]
        arguments += ["env", "-i", *(f"{key}={value}" for key, value in variables.items()), *command]
        log = self._logs / f"{name}.log"
        with log.open("w") as file:
            process = subprocess.Popen([*apart.split(), *map(str, arguments)], stdout=file, stderr=file)
        host = Host(name, process, log)
        self.callback(host.remove)
        return host


class Host:
    def __init__(self, name, process, log):
        self.name, self.process, self.log = name, process, log

    def wait_for(self, condition, pause=0.2):
        """The host must live until the condition holds."""
        wait_for(lambda: self.process.poll() is not None or condition(), seconds=200, pause=pause)
        assert self.process.poll() is None, self.log.read_text()[-3000:]

    def cut(self):
        """Its packets vanish, and neither end is told."""
        _ip(f"link set dev {self.name} nomaster")

    def restore(self):
        _ip(f"link set dev {self.name} master {BRIDGE}")

    def tries_to_leave(self):
        """How often it has turned to an address outside the subnet, to which it has no route."""
        lines = Path(f"/proc/{self.process.pid}/net/snmp").read_text().splitlines()
        return int(dict(zip(lines[0].split(), lines[1].split(), strict=True))["OutNoRoutes"])

    def remove(self):
        # The kernel would remove the link too, but in its own time.
        _ip(f"link delete dev {self.name}", check=False)
        if self.process.poll() is None and (first := psutil.Process(self.process.pid).children()):
            with suppress(psutil.NoSuchProcess):
                first[0].kill()
            self.process.wait()
        kill_tree(self.process)
