"""An x86 guest whose kernel has the real resctrl file system over made-up hardware."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tests.lab import model_kernel
from tests.lab.guest import Guest, Step

HERE = Path(__file__).parent


def one_thread(command: list[str]) -> list[str]:
    """resctrl calls across CPUs all the time, and each call would wait for the host's scheduler."""
    return ["tcg,thread=single" if word == "tcg" else word for word in command]


def boot(steps: Mapping[str, str], *programs: Path, sockets: int, ids: int,
         options: Sequence[object] = ()) -> dict[str, Step]:
    """Run each script after guest.sh, on a machine with one CPU and one L3 in each socket."""
    guest = Guest("amd64").add_product().add_file("/guest.sh", HERE / "guest.sh")
    for program in (Path("/usr/bin/strace"), Path("/usr/bin/flock"), *programs):
        guest.add_program(program)
    return guest.boot({name: f". /guest.sh\n{script}" for name, script in steps.items()},
                      kernel=model_kernel.image(),
                      append=f"fake_rdt.rmids={ids} {model_kernel.APPEND}",
                      options=["-smp", f"{sockets},sockets={sockets}", *options],
                      adjust=one_thread)
