"""A powernv9 guest whose kernel finds IMC counters. No microcode runs in it."""

import re
import struct
import tempfile
from pathlib import Path

from tests.lab.cache import run

SKIBOOT = Path("/usr/share/qemu/skiboot.lid")
CATALOGUE = Path(__file__).with_name("imc.dtsi")
CHIPS = 2
TREE_ADDRESS, STUB_ADDRESS = 0x1800000, 0x17F0000

# QEMU 7.2 ignores -dtb on this machine, so the CPUs start here and hand skiboot our tree.
# All of them must: whichever reaches skiboot first boots the machine.
STUB = (0x3C600000 | TREE_ADDRESS >> 16,  # lis r3, TREE_ADDRESS@h
        0x48000012)                       # ba 0x10

# QEMU's HOMER is not RAM, so skiboot would find no control block and refuse to start the counters.
# This takes the place of its get_imc_cb(chip), and returns the block that the catalogue describes.
GET_IMC_CB = (0x5463B012,  # slwi r3, r3, 22
              0x3C63501B,  # addis r3, r3, 0x501b
              0x6063FC00,  # ori r3, r3, 0xfc00
              0x4E800020)  # blr


def _code(words):
    return struct.pack(f">{len(words)}I", *words)


def _firmware():
    image = bytearray(SKIBOOT.read_bytes())
    start = int(re.search(rb"([0-9a-f]{16}) t \.get_imc_cb\n", image)[1], 16)
    image[start:start + 4 * len(GET_IMC_CB)] = _code(GET_IMC_CB)
    return image


def _with_imc(command, scratch):
    # On a busy host, CPUs with a thread each waste their time spinning on one another's locks.
    command[command.index("-accel") + 1] += ",thread=single"
    # The tree holds the kernel's arguments and the initrd's place, so it is made for each boot.
    run(*command, "-S", "-monitor", "stdio", input=f"dumpdtb {scratch}/plain.dtb\nquit\n")
    source = run("dtc", "-q", "-O", "dts", scratch / "plain.dtb") + CATALOGUE.read_text()
    run("dtc", "-q", "-I", "dts", "-o", scratch / "imc.dtb", input=source)
    (scratch / "stub").write_bytes(_code(STUB))
    (scratch / "skiboot").write_bytes(_firmware())
    loads = [f"file={scratch}/imc.dtb,addr={TREE_ADDRESS},force-raw=on",
             f"file={scratch}/stub,addr={STUB_ADDRESS},force-raw=on",
             *(f"addr={STUB_ADDRESS},cpu-num={cpu}" for cpu in range(CHIPS))]
    return [*command, "-bios", scratch / "skiboot",
            *(word for load in loads for word in ("-device", f"loader,{load}"))]


def boot(guest, steps):
    """Guest.boot() on a machine with chips 0 and 1, which have a CPU each."""
    with tempfile.TemporaryDirectory() as scratch:
        return guest.boot(steps, options=["-smp", f"{CHIPS},sockets={CHIPS},cores=1,threads=1"],
                          adjust=lambda command: _with_imc(command, Path(scratch)))
