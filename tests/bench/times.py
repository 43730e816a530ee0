"""coz prof against perf report, on SQLite."""
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter

from harness import COZ, ENVIRONMENT, conda_program

ROUNDS, MOST_POINTS = 5, 2
WORK = """
create table t as with recursive n(i) as (select 1 union all select i + 1 from n where i < 400000)
    select i, (i * 7919) % 100003 as k, printf('%x-%d', i * 2654435761, i % 977) as s from n;
create index by_k on t(k);
create index by_s on t(s);
select count(*), sum(length(b.s)) from t a join t b on a.k = b.k and b.s > a.s;
select count(*) from (select substr(s, 1, 4), avg(k) from t where s like '%a%' group by 1);
"""


def plain(name):
    """Either tool may choose another of glibc's aliases, and only perf keeps a clone's suffix."""
    stem = re.split(r"[.@]", name)[0].replace("memmove", "memcpy")
    return re.sub(r"^_*(GI_+)?(libc_)?", "", stem)


def main(folder):
    def run(*command):
        return subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True,
                              check=True).stdout

    sqlite = conda_program("sqlite", "sqlite3")
    if not sqlite or not shutil.which("perf"):
        print("Skipped: the comparison with perf needs perf and micromamba.")
        return True
    theirs, ours, command = Counter(), Counter(), [sqlite, ":memory:", WORK]
    for _ in range(ROUNDS):
        run("perf", "record", "-N", "-o", "perf.data", "-e", "cpu-clock", "-c", "1000000", *command)
        for share, name in re.findall(r"^ +([\d.]+)% +\[\.\] (\S+)",
                                      run("perf", "report", "-i", "perf.data", "--stdio", "-s",
                                          "symbol"), re.M):
            theirs[plain(name)] += float(share) / ROUNDS
        run(COZ, "prof", *command)
    for row in json.loads(run(COZ, "prof", "-f", "--json"))["rows"]:
        ours[plain(row["function"])] += 100 * row["share"]
    top = dict.fromkeys(name for side in (theirs, ours) for name, _ in side.most_common(10))
    print(f"{'Share of the time, in %':36}{'perf':>7}{'coz':>7}")
    for name in top:
        print(f"  {name:34}{theirs[name]:7.1f}{ours[name]:7.1f}")
    worst = max(abs(theirs[name] - ours[name]) for name in top)
    print(f"The largest difference is {worst:.1f} points (at most {MOST_POINTS}).")
    return worst <= MOST_POINTS


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(not main(temporary))
