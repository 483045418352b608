"""Loads, stores and misses of single x86 instructions, as Intel's manual describes them."""

import pytest

from tests.simulator.support import ACCESSES, TURNS, counts, repeated

X86 = """.globl _start
_start: lea buffer(%rip), %rbx; mov ${turns}, %r12d
1: {body}
dec %r12; jnz 1b
mov $60, %eax; xor %edi, %edi; syscall
"""


@pytest.mark.parametrize("body, loads, stores", [
    ("mov (%rbx), %rax; xor %eax, %eax", 1, 0),
    ("cmp (%rbx), %rax", 1, 0),
    ("andq $0, (%rbx)", 1, 1),
    ("push (%rbx); pop %rax; xor %eax, %eax", 2, 1),
    ("lock addq $1, (%rbx)", 1, 1),
    ("mov (%rbx), %rax; mov 8(%rbx), %rcx", 2, 0),
    ("vfmadd231ps (%rbx), %ymm1, %ymm0", 1, 0),
    ("vfmadd231pd buffer(%rip), %ymm1, %ymm0", 1, 0),
    ("cvtps2pd 8(%rbx,%rcx,4), %xmm0", 1, 0),
    ("roundps $0, (%rbx), %xmm0", 1, 0),
    ("bt %rax, %rcx; bts %ax, %r9w; btr %eax, %ecx; btc %rax, %rcx", 0, 0),
    ("bt %rax, (%rbx)", 1, 0),
    ("bts %rax, (%rbx)", 1, 1)])
def test_an_operand_in_memory_is_one_access(tmp_path, body, loads, stores):
    program = repeated(X86, body, tmp_path / "program")
    assert list(counts("-e", ACCESSES, program).values()) == [loads * TURNS, stores * TURNS]


@pytest.mark.parametrize("event", ["L1-dcache-load-misses", "LLC-load-misses"])
@pytest.mark.parametrize("body", [
    "mov (%rbx), %rax; xor %eax, %eax; add $64, %rbx",
    # The operand spans two lines, and so brings in the one that is loaded next.
    "vfmadd231ps 48(%rbx), %ymm1, %ymm0; mov 64(%rbx), %rax; add $128, %rbx"])
def test_a_load_of_new_lines_is_one_miss(tmp_path, body, event):
    assert counts("-e", event, repeated(X86, body, tmp_path / "program")) == {event: TURNS}


def test_instructions_do_not_depend_on_the_other_events():
    alone = counts("-e", "instructions,branches", "xz", "--version")
    assert alone.items() < counts("-e", "instructions,branches,cache-misses", "xz",
                                  "--version").items()
