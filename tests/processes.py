"""Looks at a live process from outside."""
import os
import re
from pathlib import Path


def mappings(pid):
    for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
        span, modes, offset, _, _, *path = line.split(maxsplit=5)
        begin, end = (int(address, 16) for address in span.split("-"))
        yield begin, end, modes, int(offset, 16), "".join(path)


def changed_code(pid, program):
    """The addresses at which the program's code differs from its file."""
    file, changed = Path(program).read_bytes(), []
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        code = [row for row in mappings(pid)
                if "x" in row[2] and row[4] == os.path.realpath(program)]
        assert code
        for begin, end, _, offset, _ in code:
            seen = os.pread(memory.fileno(), end - begin, begin)
            if seen != file[offset:offset + end - begin]:
                changed += [begin + i for i, (a, b) in enumerate(zip(seen, file[offset:]))
                            if a != b]
    return changed


def hooked_entries(pid, program):
    """How many words of the program's data point into the runtime."""
    rows = list(mappings(pid))
    runtime = [range(begin, end) for begin, end, modes, _, path in rows
               if "libcoz.so" in path and "x" in modes]
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        data = b"".join(os.pread(memory.fileno(), end - begin, begin)
                        for begin, end, modes, _, path in rows
                        if path == os.path.realpath(program) and "x" not in modes)
    return sum(any(word in span for span in runtime) for word in memoryview(data).cast("Q"))


def footprint(pid, program):
    """All that an attach must leave as it was."""
    folder = Path(f"/proc/{pid}")
    status = (folder / "status").read_text()
    timers = folder / "timers"
    return {"threads": sorted(os.listdir(folder / "task")),
            "timers": timers.read_text() if timers.exists() else "",
            "segments": [row[4] for row in mappings(pid) if "memfd:coz" in row[4]],
            "handlers": re.search(r"SigCgt:\s*(\w+)", status)[1],
            "tracer": re.search(r"TracerPid:\s*(\d+)", status)[1],
            "code": changed_code(pid, program), "hooks": hooked_entries(pid, program)}


def descriptors(pid):
    return sorted(os.listdir(f"/proc/{pid}/fd"))


def name_of(pid):
    return Path(f"/proc/{pid}/comm").read_text().strip()


def children(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
