"""What a visit costs by each mechanism, and how much code can be patched."""
import re
import statistics
import subprocess
import sys
import tempfile

from harness import BUILD, COZ, ENVIRONMENT, build, conda_program, in_gdb

FAST, SLOW, VERY_SLOW = 2000000, 5000, 300
ROUNDS = 5


def in_shell(*options):
    return [COZ, "run", "-q", "--fixed-speedup", "0", *options, "---"]


def with_condition(condition):
    return [*in_gdb("coz speedup 0", f"coz progress serve if {condition}", "coz run"), "--args"]


def nanoseconds(command):
    with tempfile.TemporaryDirectory() as folder:
        out = subprocess.run([str(word) for word in command], cwd=folder, env=ENVIRONMENT,
                             capture_output=True, text=True, timeout=300).stdout
    return float(re.search(r"^ns (\S+)", out, re.M)[1])


def visit_costs():
    plain, macro = build("bench/visits.c"), build("bench/visits.c", "-DWITH_MACRO")
    keyed = build("bench/visits.c", "-DWITH_KEYS")
    pointer = in_shell("-p", "serve if request->status == 200")
    pair = in_shell("--begin", "serve key request", "--end", "finish key request")
    rows = [  # with the most nanoseconds allowed
        ("COZ_PROGRESS", [*in_shell(), macro, FAST], None),
        ("patch", [*in_shell("-p", "serve"), plain, FAST], 15),
        ("patch, two threads", [*in_shell("-p", "serve"), plain, FAST, 2], 15),
        ("keyed macros, a pair", [*in_shell(), keyed, FAST // 4], 100),
        ("the same, two threads", [*in_shell(), keyed, FAST // 4, 2], 100),
        ("the same, 10 us apart", [*in_shell(), keyed, SLOW, 1, 10], None),
        ("keyed patches, a pair", [*pair, plain, FAST // 4], 130),
        ("the same, 10 us apart", [*pair, plain, SLOW, 1, 10], None),
        ("if status == 200", [*in_shell("-p", "serve if status == 200"), plain, FAST], 100),
        ("if request->status == 200", [*pointer, plain, FAST], 30),
        ("the same, two threads", [*pointer, plain, FAST, 2], 30),
        ("in GDB, if status == 200", [*with_condition("status == 200"), plain, FAST], 100),
        ("in GDB, with the pointer", [*with_condition("request->status == 200"), plain,
                                      FAST // 10], None),
        ("the same, two threads", [*with_condition("request->status == 200"), plain, FAST // 10,
                                   2], None),
        ("trap", [*in_shell("--count-by", "trap", "-p", "serve"), plain, SLOW], None),
        ("hardware breakpoint", [*in_shell("--count-by", "hardware", "-p", "serve"), plain, SLOW],
         None),
        ("GDB breakpoint", [*in_gdb("break serve", "ignore 1 1000000", "run"), "--args", plain,
                            VERY_SLOW],
         None),
    ]
    holds = True
    print(f"Nanoseconds added to a visit, median of {ROUNDS}:")
    for name, command, most in rows:
        bare = [plain, SLOW, 1, 10] if command[-2:] == [1, 10] else [plain, FAST]
        added = statistics.median(nanoseconds(command) - nanoseconds(bare)
                                  for _ in range(ROUNDS))
        holds &= most is None or added <= most
        print(f"  {name:28}{added:12,.1f}", f"(at most {most})" if most else "", flush=True)
    return holds


def patch_shares():
    holds = True
    for program in filter(None, [conda_program("redis-server", "redis-server"),
                                 build("throws.cpp")]):
        out = subprocess.check_output([BUILD / "test-build/coverage", program], text=True)
        entries, statements = map(float, re.findall(r"([\d.]+)%", out)[:2])
        holds &= entries >= 99 and statements >= 90
        print(f"Patchable in {program.name}:", *out.splitlines(), sep="\n  ")
    return holds


if __name__ == "__main__":
    sys.exit(not all([visit_costs(), patch_shares()]))
