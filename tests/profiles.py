"""Profiles with known answers, written without running anything."""
import json
import random

MILLISECOND = 1000000


def line(kind, fields, run=None):
    def escaped(value):
        return "".join(f"%{ord(c):02X}" if c < " " or c in "=%" else c for c in str(value))

    if run:
        fields = {key: escaped(value) for key, value in {**fields, "run": run}.items()}
    return "\t".join([kind, *(f"{key}={value}" for key, value in fields.items())]) + "\n"


def json_line(kind, fields, run=None):
    return json.dumps({"type": kind, **fields}, separators=(",", ":")) + "\n"


def one_run(subjects, points=("done",), rounds=12, visit=MILLISECOND, seed=0, ours=False,
            write=line):
    """Yields lines. `subjects` maps a location to its slope, its samples and perhaps its function.

    Each later point gains half as much as the one before. A point named "latency" is one.
    """
    chance, run = random.Random(seed), f"{seed:016x}" if ours else None
    duration = visits = 0
    yield write("startup", {"time": 4 * 10 ** 18 + seed}, run)
    for index in range(rounds):
        for location, (slope, _, *function) in subjects.items():
            for speedup in 0, (index % 4 + 1) / 4:
                length = round(100 * MILLISECOND * (1 + chance.gauss(0, 0.004)))
                extra = {"function": function[0], "credited": 1, "delay": 1, "paused": 1} \
                    if ours else {}
                yield write("experiment", {"selected": location, "speedup": speedup,
                                           "duration": length, "selected-samples": 20, **extra},
                            run)
                for number, name in enumerate(points):
                    left = 1 - slope * speedup / 2 ** number
                    count = round(100 * MILLISECOND / visit / (1 if name == "latency" else left))
                    yield write("latency-point", {
                        "name": name, "arrivals": count, "departures": count,
                        "difference": round(1000 * left)}, run) if name == "latency" else \
                        write("throughput-point", {"name": name, "delta": count}, run)
                    visits += count * (number == 0)
                duration += length
    for location, (_, samples, *function) in subjects.items():
        extra = {"function": function[0], "own": samples * MILLISECOND,
                 "total": samples * MILLISECOND} if ours else {}
        yield write("samples", {"location": location, "count": samples, **extra}, run)
    for name in points if ours else []:
        kind = "latency" if name == "latency" else "throughput"
        yield write("runtime", {"about": "point", "name": name, "kind": kind, "visits": visits},
                    run)
    samples = sum(figures[1] for figures in subjects.values())
    yield write("runtime", {"time": duration, "samples": samples, "cpu": samples * MILLISECOND},
                run)


def write_profile(path, subjects, runs=1, seed=0, **options):
    with open(path, "a") as out:
        for number in range(runs):
            out.writelines(one_run(subjects, seed=seed + number, **options))
    return path
