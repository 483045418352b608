"""Shell scripts that pause pmustat, around writes that only they make."""

import os

WRITES = "syscalls:sys_enter_write"
# Nothing else on the machine writes blocks of this size.
SIZE = 70001 + os.getpid() % 50000
OWN_WRITES = "-e", WRITES, "--filter", f"count == {SIZE}"


def writes(count):
    return f"dd if=/dev/zero of=/dev/null bs={SIZE} count={count} status=none"


def fifos(folder):
    """Makes two, and returns the option that names them."""
    os.mkfifo(folder / "commands")
    os.mkfifo(folder / "acks")
    return f"--control=fifo:{folder}/commands,{folder}/acks"


def send(folder, command):
    return f"echo '{command}' >{folder}/commands; head -c 5 {folder}/acks >/dev/null"


def phases(folder):
    """With -D -1, 1 and 100 of these writes are counted, and 10, 20 and 40 are not."""
    enable, disable = send(folder, "enable"), send(folder, "disable")
    return "; ".join([writes(10), enable, writes(1), disable, writes(20), "sleep 0.2", enable,
                      enable, writes(100), disable, writes(40)])
