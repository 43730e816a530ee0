"""Debian's own programs under load, each with the line of knob.c in it.

They stay on loopback, and it takes root to give them a PID namespace.
"""
import contextlib
import mmap
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from harness import ENVIRONMENT, build, free_port, line_of, programs_folder, wait_until

PACKAGES = ("nginx-light wrk pigz postgresql-15 redis-server redis-tools rocksdb-tools memcached "
            "libmemcached-tools nodejs")
LINE, TURNS_IN_MICROSECOND = line_of("truth/knob.c", "added"), 800

NGINX = """echo "daemon off; pid $PWD/pid; worker_processes $1; events {} http { access_log off;
    keepalive_requests 99999999;
    server { listen 127.0.0.1:$PORT reuseport; return 200 hi; } }" >c
    /usr/sbin/nginx -e errors -c $PWD/c & sleep .4; wrk -t1 -c32 -d900s http://127.0.0.1:$PORT/"""
NODE = """node -e "http.createServer((_, out) => out.end('hi')).listen($PORT, '127.0.0.1')" &
    sleep .8; wrk -t1 -c16 -d900s http://127.0.0.1:$PORT/"""
POSTGRES = """PATH=/usr/lib/postgresql/15/bin:$PATH; export PGHOST=$PWD PGUSER=u PGDATABASE=postgres
    [ $(id -u) != 0 ] || plain='setpriv --reuid nobody --regid nogroup --clear-groups'
    $plain initdb -N -U u data; $plain postgres -D data -k $PWD -h '' -F &
    until pg_isready; do sleep .1; done; pgbench -iq; pgbench -nS -M prepared -c $1 -T 900"""
REDIS = """redis-server --bind 127.0.0.1 --port $PORT --save '' &
    sleep .4; redis-benchmark -h 127.0.0.1 -p $PORT -c $1 -t get -n 2000000000 -q"""
MEMCACHED = """memcached -u root -l 127.0.0.1 -p $PORT -U 0 -t $1 &
    sleep .4; memcaslap -s 127.0.0.1:$PORT -T 1 -c 16 -t 900s"""
ROCKSDB = """db_bench --db=db --benchmarks=fillrandom --threads=2 --num=100000 --duration=900 \\
    --key_size=8 --value_size=8 --write_buffer_size=4000000 --compression_type=none"""
TEXT = "cat /usr/include/*.h /usr/include/linux/*.h >t; gzip -k t; "
UNPACK = TEXT + "gzip -dc $(yes t.gz | head -9000) | wc"
PACK = TEXT + "pigz -1 -p2 -c $(yes t | head -9000) >/dev/null"


@dataclass
class Case:
    script: str
    slows: str
    microseconds: float
    counts: str = ""  # or else the same call
    argument: int = 0


CASES = {
    "nginx": Case(NGINX, "nginx:writev", 8, argument=1),
    "nginx-workers": Case(NGINX, "nginx:writev", 8, argument=2),
    "node": Case(NODE, "node:writev", 20),
    "gunzip": Case(UNPACK, "gzip:write", 150),
    "wc": Case(UNPACK, "wc:read", 50, "gzip:write"),
    "pigz-reader": Case(PACK, "pigz:read", 1500),
    "postgres": Case(POSTGRES, "postgres:send", 30, argument=1),
    "postgres-crowd": Case(POSTGRES, "postgres:send", 30, argument=8),
    "redis": Case(REDIS, "redis-server:write", 6, argument=50),
    "redis-client": Case(REDIS, "redis-benchmark:send", 1.5, "redis-server:write", 50),
    "redis-one-client": Case(REDIS, "redis-server:write", 20, argument=1),
    "memcached": Case(MEMCACHED, "memcached:sendmsg", 12, argument=1),
    "memcached-crowd": Case(MEMCACHED, "memcached:sendmsg", 20, argument=6),
    "rocksdb": Case(ROCKSDB, "db_bench:write", 5),
}


def lacks_packages():
    if subprocess.run(["dpkg", "-s", *PACKAGES.split()], capture_output=True).returncode:
        print(f"Skipped: the stock programs need {PACKAGES}.")
        return True
    return False


class Running:
    def __init__(self, case, folder):
        self.case, self.folder, self.path = case, folder, folder / "dial"
        self.path.write_bytes(bytes(128))
        self.path.chmod(0o666)
        with self.path.open("r+b") as file:
            self.words = memoryview(mmap.mmap(file.fileno(), 0)).cast("Q")
        self.turn_to(1)

    def turn_to(self, share):
        self.words[0] = int(self.case.microseconds * TURNS_IN_MICROSECOND * share)

    def visits(self):
        return self.words[8]

    def time_per_visit(self, seconds):
        began, before = time.monotonic(), self.visits()
        time.sleep(seconds)
        return (time.monotonic() - began) / max(self.visits() - before, 1)


@contextlib.contextmanager
def running(case, *profiler):
    """Yields once the case is under way. Its own PID namespace ends all of it afterwards."""
    folder = Path(tempfile.mkdtemp(dir=programs_folder()))
    folder.chmod(0o777)
    state, library = Running(case, folder), build("truth/knob.c", "-shared", "-fPIC")
    script = f'LD_PRELOAD={library}:$LD_PRELOAD exec sh -c "$0" sh {case.argument}'
    process = subprocess.Popen(
        [str(word) for word in ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc",
                                *profiler, "sh", "-c", script, case.script]],
        env=dict(ENVIRONMENT, KNOB_FILE=str(state.path), KNOB_SLOWS=case.slows, LC_ALL="C",
                 KNOB_COUNTS=case.counts or case.slows, PORT=str(free_port())),
        cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        wait_until(lambda: state.visits() > 1000, "the case to get under way")
        time.sleep(0.5)
        state.process = process
        yield state
    finally:
        process.kill()
        process.wait()
        time.sleep(0.2)
        shutil.rmtree(folder, ignore_errors=True)
