"""What profiling costs: each row alone, under Debian's Coz, under coz run and under GDB.

The arguments name the parts to run. By default all run.
"""
import contextlib
import functools
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import (COZ, DEBIAN_COZ, ENVIRONMENT, PATIENCE, build, conda_program, end_group,
                     free_port, in_gdb, is_listening, line_of, programs_folder, source_of,
                     wait_until)

ROUNDS = int(os.environ.get("ROUNDS", 7))
ALONE, THEIRS, SHELL, GDB, BARE_GDB = WAYS = "alone", "Coz", "coz run", "in GDB", "GDB alone"
OLD_DWARF = "-gdwarf-4", "-gno-variable-location-views"  # all that Coz can read
QUIETLY = "set print thread-events off"
WARM_UP = 3
missed = []


@functools.cache
def runs_theirs():
    library = DEBIAN_COZ / "lib/coz-profiler/libcoz.so"
    return library.exists() and "not found" not in subprocess.check_output(["ldd", library],
                                                                           text=True)


def prefix(way, point):
    return {ALONE: [],
            THEIRS: ["python3", DEBIAN_COZ / "bin/coz", "run", "--fixed-speedup", 0, "---"],
            SHELL: [COZ, "run", "-q", "--fixed-speedup", 0, "-p", point, "---"],
            GDB: [*in_gdb(QUIETLY, "coz speedup 0", f"coz progress {point}", "coz run"), "--args"],
            BARE_GDB: ["gdb", "-nx", "-batch", "-ex", QUIETLY, "-ex", "run", "--args"]}[way]


def start(folder, *command):
    return subprocess.Popen([str(word) for word in command], cwd=folder, env=ENVIRONMENT, text=True,
                            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                            errors="replace", start_new_session=True)


def measure(way, *command, point="finish_round", watches=False):
    """The program's own figures, or None if Coz has failed."""
    with tempfile.TemporaryDirectory() as folder:
        launched, first = time.monotonic(), None
        process = start(folder, *prefix(way, point), *command)
        profile = Path(folder) / "profile.coz"
        while watches and way in (SHELL, GDB) and not first and process.poll() is None:
            time.sleep(0.01)
            if profile.exists() and b"\nexperiment\t" in profile.read_bytes():
                first = time.monotonic() - launched
        try:
            out = process.communicate(timeout=PATIENCE)[0]
        except subprocess.TimeoutExpired:
            end_group(process)
            out = "It hung."
    found = re.search(r"^began (\S+) ns (\S+) kilobytes (\d+)", out, re.M)
    assert found or way == THEIRS, out
    return found and {"start": float(found[1]) / 1e9 - launched, "ns": float(found[2]),
                      "kilobytes": int(found[3]), "first": first}


def available(ways):
    return [way for way in ways if way != THEIRS or runs_theirs()]


def interleave(run, rounds=ROUNDS, ways=WAYS):
    return [{way: run(way) for way in available(ways)} for _ in range(rounds)]


def row(name, rounds, figure, form, bounds={}):
    """`figure` takes a way's result and the one alone of the same round."""
    cells, notes = "", []
    for way in WAYS[1:]:
        values = [value for each in rounds if each.get(way)
                  and (value := figure(each[way], each.get(ALONE))) is not None]
        middle = statistics.median(values) if values else None
        cells += f"{'-' if middle is None else form.format(middle):>11}"
        if way in bounds:
            low, high = bounds[way]
            notes.append(f"{way} {'>' if low else '<'}= {form.format(low or high)}")
            if middle is None or not (middle >= low if low else middle <= high):
                missed.append(f"{name}, {way}")
    print(f"{name:44}{cells}   {', '.join(notes)}", flush=True)


def slowdown(result, alone):
    return result["ns"] / alone["ns"]


def most(high):
    return {SHELL: (None, high)}


def burst(process):
    print(file=process.stdin, flush=True)
    return next({"ns": float(line.split()[1])} for line in process.stdout
                if line.startswith("burst "))


def compute_bursts(program):
    """The bound is no larger than the drift between two runs, so the ways take short turns."""
    with contextlib.ExitStack() as stack:
        processes = {}
        for way in available(WAYS):
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            processes[way] = start(folder, *prefix(way, "finish_round"), program, "bursts", 600)
            stack.callback(end_group, processes[way])
            # The first few hundred samples come faster.
            warm = time.monotonic() + WARM_UP * (way in (SHELL, GDB))
            while burst(processes[way]) and time.monotonic() < warm:
                pass
        return interleave(lambda way: burst(processes[way]), 30)


def compute():
    program = build("bench/costs.c", *OLD_DWARF)
    row("compute loop", [each for _ in range(ROUNDS) for each in compute_bursts(program)],
        slowdown, "{:.3f}x", {**most(1.015), GDB: (None, 1.03)})


def loops():
    program = build("bench/costs.c", *OLD_DWARF)
    for name, (mode, count), bounds in (
            ("uncontended lock and unlock", ("lock", 20000000), most(1.3)),
            ("  with one thread", ("lock-alone", 20000000), most(1.5)),
            ("thread create and join", ("create", 3000), most(1.5))):
        # Under Coz so many locks would take minutes.
        rounds = interleave(lambda way: measure(way, program, mode, min(count, 1000000)
                                                if way == THEIRS else count))
        row(name, rounds, slowdown, "{:.3f}x", bounds)


@contextlib.contextmanager
def serving(way, server):
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        process = start(folder, *prefix(way, "processCommand"), server, "--save", "", "--bind",
                        "127.0.0.1", "--port", port, "--logfile", "log")
        try:
            wait_until(lambda: process.poll() is not None or is_listening(port), "redis-server")
            yield port
        finally:
            subprocess.run([server.with_name("redis-cli"), "-p", str(port), "shutdown"])
            end_group(process)


def throughput(server, port, depth):
    out = subprocess.run([server.with_name("redis-benchmark"), "-p", str(port), "-t", "set,get",
                          "-P", str(depth), "-n", str(15000 * depth), "--csv"],
                         capture_output=True, text=True, timeout=PATIENCE).stdout
    return statistics.harmonic_mean(map(float, re.findall(r'^"[SG]ET","([\d.]+)', out, re.M)))


def redis_bursts(server, depth):
    """Short ones to each way's server in turn, so that drift hits all alike."""
    with contextlib.ExitStack() as stack:
        ports = {way: stack.enter_context(serving(way, server)) for way in (ALONE, SHELL, GDB)}
        for way in SHELL, GDB:
            warm = time.monotonic() + WARM_UP
            while time.monotonic() < warm:
                throughput(server, ports[way], depth)
        return interleave(lambda way: throughput(server, ports[way], depth), 12, ports)


def redis():
    server = conda_program("redis-server", "redis-server")
    if not server:
        print("Skipped: redis-server needs micromamba.")
        return
    for depth in 1, 16:
        row(f"redis-server throughput, pipeline of {depth}",
            [each for _ in range(ROUNDS) for each in redis_bursts(server, depth)],
            lambda result, alone: 100 * result / alone, "{:.1f}%",
            {SHELL: (97, None), GDB: (94, None)})


def dwarf_size(path):
    sections = subprocess.check_output(["size", "-A", path], text=True)
    return sum(map(int, re.findall(r"^\.debug\S+ +(\d+)", sections, re.M)))


def linked(copies):
    unit, output = programs_folder() / "bulk.o", programs_folder() / f"bulk-{copies}"
    if not unit.exists():
        subprocess.run(["g++", "-std=c++17", "-O2", *OLD_DWARF, "-c", source_of("bench/bulk.cpp"),
                        "-o", unit], check=True)
        subprocess.run(["objcopy", "-R", ".group", "-G", "none", unit], check=True)
    # -G leaves the unique symbols global.
    subprocess.run(["g++", "-pthread", "-Wl,--allow-multiple-definition", *[unit] * copies,
                    build("bench/costs.c", *OLD_DWARF, "-c"), "-o", output], check=True)
    return output


@functools.cache
def large_program(megabytes):
    one, two = dwarf_size(linked(1)), dwarf_size(linked(2))
    return linked(2 + round((megabytes * 1e6 - two) / (two - one)))


def added_megabytes(result, alone):
    return (result["kilobytes"] - alone["kilobytes"]) / 1024


def startup():
    for megabytes, soon in (16, 1), (76, 2):
        command = large_program(megabytes), "compute", 15000
        rounds = interleave(lambda way: measure(way, *command, watches=True), 3)
        lines = interleave(lambda way: measure(way, *command[:2], 1,
                                               point=line_of("bench/costs.c", "point")), 3,
                           (SHELL, GDB))
        row(f"until main starts, {dwarf_size(command[0]) / 1e6:.0f} MB of DWARF", rounds,
            lambda result, _: result["start"], "{:.2f} s", most(0.2))
        row("  with a point at FILE:LINE", lines, lambda result, _: result["start"], "{:.2f} s",
            most(0.2))
        row("  until the first experiment is on disk", rounds, lambda result, _: result["first"],
            "{:.2f} s", most(soon))
        row("  memory added", rounds, added_megabytes, "{:.1f} MB", most(10))


def growth():
    program = build("bench/costs.c", *OLD_DWARF)
    for kind, counts in ("threads", (1, 10, 100, 1000)), ("processes", (1, 10, 100)):
        for count in counts:
            rounds = interleave(lambda way: measure(way, program, kind, 150000, count), 5)
            row(f"the same work in {kind}: {count}", rounds, slowdown, "{:.3f}x")
            if count == 1000:
                row("  memory added", rounds, added_megabytes, "{:.1f} MB",
                    most(10 + count * 64 / 1024))


if __name__ == "__main__":
    if not runs_theirs():
        print("Skipped: Debian's Coz needs ./quickstart check, and the package libdwarf++0.")
    print(f"{'At speedup 0, against the program alone':44}"
          + "".join(f"{way:>11}" for way in WAYS[1:]))
    for part in compute, loops, redis, startup, growth:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
    sys.exit("Missed: " + "; ".join(missed) if missed else 0)
