"""--function on other languages, libraries, debug files and unusual code."""

import os
import platform
import subprocess

import pytest

from tests.support.access import needs_root
from tests.support.probes import assert_row, build, faults
from tests.support.product import BUILD, TOP, pmustat, stat

pytestmark = needs_root
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="x86-64 assembly")

HEAD = '#include "touch.h"\n#define APART __attribute__((noipa))\n'
WORK = HEAD + "APART int work(void) { touch_pages(1000); return 0; }\n"
MAIN = "int work(void); int main(void) { return work() + work(); }"

CPLUSPLUS = """
#include <stdexcept>
#include <string>
#include <cstdio>
#include <sys/mman.h>
#define APART __attribute__((noipa))
#define mmap (volatile char *)mmap
#include "touch.h"
#define touch_pages(n) do { touch_pages(n); asm volatile(""); } while (0)
namespace app {
APART void parse(int) { touch_pages(100); }
APART void parse(const char *) { touch_pages(1000); }
APART std::string name() { touch_pages(100); return ""; }
template <typename A, typename B> APART int pair(A, B) { touch_pages(100); return 0; }
APART void fail(bool really) { if (really) throw std::runtime_error("caught"); }
APART void guard(bool really)
{
    try { fail(really); } catch (std::exception &e) { std::puts(e.what()); }
    touch_pages(1000);
}
}
int main()
{
    app::parse(1); app::parse(""); app::name(); app::pair(1, 'c');
    app::guard(true); app::guard(false); app::guard(true);
}
"""


@pytest.fixture(scope="module")
def cplusplus(tmp_path_factory):
    return build(tmp_path_factory.mktemp("c++") / "app", CPLUSPLUS, compiler="g++", language="c++")


def test_cplusplus_names(cplusplus):
    rows = faults(["app::parse", "app::name", "app::pair<int, char>"], cplusplus)
    assert_row(rows["app::parse"], 2, 1100)
    assert_row(rows["app::name"], 1, 100)
    assert_row(rows["app::pair<int, char>"], 1, 100)
    rows = faults(["app::parse(int)", "_ZN3app5parseEPKc"], cplusplus)
    assert_row(rows["app::parse(int)"], 1, 100)
    assert_row(rows["_ZN3app5parseEPKc"], 1, 1000)
    assert "'app::guard'" in pmustat("--function", "guard", cplusplus, status=125).stderr


def test_exceptions_are_still_caught(cplusplus):
    assert pmustat("--function", "app::*", cplusplus).stdout == "caught\n" * 2
    rows = faults(["app::guard", "app::fail"], cplusplus)
    assert (rows["app::fail"]["calls"], rows["app::fail"]["status"]) == (3, "partial")
    assert (rows["app::guard"]["calls"], rows["app::guard"]["status"]) == (3, "partial")
    assert "its total is whole" in rows["app::guard"]["reason"]
    assert 3000 <= rows["app::guard"]["count"] < 3200


# In the two forms that rustc writes.
@pytest.mark.parametrize("linked, name", [
    ("_ZN3app6parser5parse17h0123456789abcdefE", "app::parser::parse"),
    ("_ZN41_$LT$app..Token$u20$as$u20$app..Parse$GT$5parse17h0123456789abcdefE",
     "<app::Token as app::Parse>::parse"),
    ("_RNvNtCs1234_3app6parser5parse", "app::parser::parse"),
    ("_RINvCs1234_3app4sortRShE", "app::sort"),
    ("_RNvMCs1234_3appNtB2_5Token3new", "app::Token::new"),
])
def test_rust_names(tmp_path, linked, name):
    program = build(tmp_path / "app", f'int work(void) __asm__("{linked}");\n' + WORK + MAIN)
    assert_row(faults(["*app::*"], program)[name], 2, 2000)


def test_a_library_on_the_run_path_and_one_loaded_later(tmp_path):
    (tmp_path / "a lib").mkdir()
    library = build(tmp_path / "a lib/libwork.so", WORK, "-shared", "-fPIC")
    linked = build(tmp_path / "linked", MAIN, f"-L{library.parent}", "-lwork",
                   "-Wl,-rpath,$ORIGIN/a lib")
    assert_row(faults(["libwork.so:work"], linked)["work"], 2, 2000)
    later = build(tmp_path / "later", """#include <dlfcn.h>
        int main(void) { return ((int (*)(void))dlsym(dlopen("libwork.so", 1), "work"))(); }""")
    environment = os.environ | {"LD_LIBRARY_PATH": str(library.parent)}
    assert_row(faults(["libwork.so:work"], later, env=environment)["work"], 1, 1000)


@pytest.mark.parametrize("linking", ["-pie", "-no-pie", "-static"])
def test_a_separate_debug_file(tmp_path, linking):
    program = build(tmp_path / "app", WORK + MAIN, "-g", "-Wl,--build-id=none", linking)
    subprocess.run("objcopy --only-keep-debug app app.debug && strip app", shell=True, check=True,
                   cwd=tmp_path)
    # Nothing shows yet that app.debug is this program's.
    assert "stripped" in pmustat("--function", "work", program, status=125).stderr
    subprocess.run(["objcopy", "--add-gnu-debuglink=app.debug", "app"], check=True, cwd=tmp_path)
    assert_row(faults(["work"], program)["work"], 2, 2000)


def test_a_function_that_was_only_inlined_says_so(tmp_path):
    program = build(tmp_path / "app", WORK + MAIN, "-g")
    assert "inlined" in pmustat("--function", "touch_pages", program, status=125).stderr


def test_a_function_that_is_also_inlined_is_partial(tmp_path):
    program = build(tmp_path / "app", HEAD + """
        __attribute__((always_inline)) inline int work(void) { touch_pages(1000); return 0; }
        extern int work(void);
        int (*volatile pointer)(void) = work;
        int main(void) { return work() + pointer(); }""", "-g", "-w")
    row = faults(["work"], program)["work"]
    assert_row(row, 1, 1000, status="partial")
    assert "inlined" in row["reason"]


@pytest.mark.parametrize("options", [["-g"], ["-g", "-gsplit-dwarf"], ["-g", "-flto"]])
def test_a_function_that_another_file_inlines_is_partial(tmp_path, options):
    inline = HEAD + ("__attribute__((always_inline)) inline int work(void) "
                     "{ touch_pages(1000); return 0; }\n")
    (tmp_path / "work.c").write_text(
        inline + "extern int work(void); int (*volatile pointer)(void) = work;")
    program = build(tmp_path / "app", inline + """extern int (*volatile pointer)(void);
        int main(void) { return work() + pointer(); }""", tmp_path / "work.c", "-w", *options)
    row = faults(["work"], program)["work"]
    assert_row(row, 1, 1000, status="partial")
    assert "inlined" in row["reason"]


TAILS = WORK + """
int (*volatile pointer)(void) = work;
APART int direct(void) { touch_pages(100); return work(); }
APART int only_jumps(void) { return direct(); }
APART int indirect(void) { touch_pages(100); return pointer(); }
int main(void)
{
    for (volatile int i = 0; i < 3; i++) { only_jumps(); touch_pages(500); }
    for (volatile int i = 0; i < 3; i++) { indirect(); touch_pages(500); }
    return 0;
}"""


@pytest.mark.parametrize("options", [[], ["-fcf-protection", "-Wl,-z,ibtplt"]])
def test_tail_calls(tmp_path, options):
    library = build(tmp_path / "libtails.so", TAILS, "-shared", "-fPIC", *options)
    for file in library, build(tmp_path / "whole", TAILS, *options):
        program = build(tmp_path / "app", "", library) if file == library else file
        assert_row(faults([f"{file}:only_jumps"], program)["only_jumps"], 3, 3300)
        rows = faults([f"{file}:*"], program)
        assert_row(rows["only_jumps"], 3, 3300, 0)
        assert_row(rows["direct"], 3, 3300, 300)
        assert_row(rows["work"], 6, 6000)
        assert (rows["indirect"]["calls"], rows["indirect"]["status"]) == (3, "partial")
        assert 300 <= rows["indirect"]["count"] < 3330


def test_no_slice_is_lost_in_a_thousand_switches(tmp_path):
    """Some kernels do not trace every switch."""
    program = build(tmp_path / "app", HEAD + """
        APART int work(void)
        {
            for (int i = 0; i < 1000; i++) { touch_pages(5); usleep(100); }
            return 0;
        }
        int main(void) { return work(); }""")
    assert_row(faults(["work"], program)["work"], 1, 5000)


def assembled(path, body):
    return build(path, f"""__asm__(".text\\n.globl f\\n.type f, @function\\nf: {body}\\n"
        ".size f, . - f");
        int f(int); int main(void) {{ return f(5) + f(5); }}""")


@on_x86
def test_a_loop_to_the_first_instruction_is_no_call(tmp_path):
    program = assembled(tmp_path / "app", "dec %edi; jnz f; xor %eax, %eax; ret")
    assert_row(faults(["f"], program)["f"], 2, 0)
    [row] = stat("-e", f"uprobe:{program}:f", program)
    assert (row["count"], row["status"]) == (10, "partial") and "--function" in row["reason"]


@on_x86
@pytest.mark.parametrize("body", [
    "movzbl 1f(%rip), %eax; sub $0xc3, %eax; ret; 1: .byte 0xc3",
    "vpxor %xmm0, %xmm0, %xmm0; xor %eax, %eax; ret",
], ids=["data", "VEX"])
def test_code_that_a_probe_could_harm_is_refused(tmp_path, body):
    assert "safely" in pmustat("--function", "f", assembled(tmp_path / "app", body),
                               status=125).stderr


def test_go_is_refused(tmp_path):
    program = build(tmp_path / "app",
                    WORK + MAIN + '__attribute__((section(".go.buildinfo"))) char mark[1] = "";')
    assert "Go program" in pmustat("--function", "work", program, status=125).stderr


@on_x86
def test_a_go_call_that_grows_its_stack_is_counted_once(tmp_path):
    """Like Go's, f checks its stack, grows it, and starts again: here five times in each call."""
    program = assembled(tmp_path / "app", "cmp $0, %edi; jne 1f; xor %eax, %eax; ret;"
                        "1: dec %edi; jmp f; .pushsection .go.buildinfo; .byte 0; .popsection")
    [row] = stat("-e", f"uprobe:{program}:f", program)
    assert (row["count"], row["status"]) == (2, "exact")


@pytest.mark.plain_build
def test_through_the_shared_library(tmp_path):
    program = build(tmp_path / "app", WORK + r"""
        #include <pmustat/pmustat.h>
        #include <stdio.h>
        int main(void)
        {
            int pid = getpid();
            const char *name = "work";
            struct pmustat_meter_options options = {
                sizeof(options), PMUSTAT_TARGET_PROCESSES, PMUSTAT_SPLIT_FUNCTION, .ids = &pid,
                .id_count = 1, .cumulative = true, .functions = &name, .function_count = 1 };
            pmustat_snapshot *first, *last, *between;
            pmustat_host *host; pmustat_plan *plan; pmustat_meter *meter;

            if (pmustat_host_open(NULL, &host, NULL) || pmustat_plan_new(host, NULL, &plan, NULL) ||
                pmustat_plan_add_events(plan, "syscalls:sys_enter_munmap", NULL) ||
                pmustat_meter_open(plan, &options, &meter, NULL) ||
                work() || pmustat_meter_read(meter, &first, NULL) ||
                pmustat_meter_pause(meter, true, NULL) || work() ||
                pmustat_meter_pause(meter, false, NULL) || work() || work() ||
                pmustat_meter_read(meter, &last, NULL) ||
                pmustat_snapshot_difference(last, first, &between, NULL))
                return 1;
            for (int i = 0; i < 2; i++)
                printf("%s %lu %lu %lu\n", pmustat_snapshot_row(last, 0)->label,
                       pmustat_snapshot_row(i ? between : last, 0)->calls,
                       pmustat_snapshot_values(i ? between : last, 0)->count,
                       pmustat_snapshot_values(i ? between : last, 0)->self);
            pmustat_close(meter); pmustat_plan_free(plan); pmustat_host_close(host);
        }""", f"-I{TOP}/include", f"-L{BUILD}/lib", "-lpmustat", f"-Wl,-rpath,{BUILD}/lib")
    assert pmustat(program=program).stdout == "work 3 3 3\nwork 2 2 2\n"


@pytest.mark.parametrize("depth", [0, 3])
def test_two_coroutines_in_one_function_are_partial(tmp_path, depth):
    """The second stack is the lower, so its call looks like recursion, and outlasts the first."""
    program = build(tmp_path / "app", HEAD + """
        #include <ucontext.h>
        static ucontext_t first, second;
        static char stack[65536];
        APART void handle(int depth, ucontext_t *from, ucontext_t *to)
        {
            if (depth) handle(depth - 1, from, to);
            if (from && !depth) { if (DEPTH) handle(0, 0, 0); swapcontext(from, to); }
            touch_pages(100);
        }
        static void body(void) { handle(0, &second, &first); }
        int main(void)
        {
            getcontext(&second);
            second.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
            second.uc_link = &first;
            makecontext(&second, body, 0);
            handle(DEPTH, &first, &second);
            return swapcontext(&first, &second);
        }""", f"-DDEPTH={depth}", "-fno-optimize-sibling-calls")
    row = faults(["handle"], program)["handle"]
    assert (row["calls"], row["status"]) == (7 if depth else 2, "partial")
    assert "change of stack" in row["reason"]
