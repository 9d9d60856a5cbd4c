"""Print, as JSON, what happens when this process tries the devices that are named and some other things."""

import errno
import json
import os
import socket
import sys
from pathlib import Path


def outcome(attempt, *arguments):
    try:
        attempt(*arguments)
    except OSError as error:
        return errno.errorcode[error.errno]
    return "ok"


outcomes = {device: outcome(os.open, device, os.O_RDWR) for device in sys.argv[1:]}
outcomes |= {
    "serve": outcome(socket.create_server, ("127.0.0.1", 0)),
    "IPv6": outcome(socket.socket, socket.AF_INET6),
    "netlink": outcome(socket.socket, socket.AF_NETLINK, socket.SOCK_RAW),
    "pty": outcome(os.openpty),
    "home": outcome(os.listdir, "/home"),
    "write": outcome(Path("/srv/open-to-all/probe").touch),
}
Path(os.environ["STATE_DIRECTORY"], "probe.json").write_text(json.dumps(outcomes))
