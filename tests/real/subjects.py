"""Builds six real programs from Debian's sources, with their inputs, and says how to run each.

It needs a deb-src line for apt, `apt-get build-dep redis memcached libzstd ninja-build`, and cmake,
redis-tools, libmemcached-tools, python3.11-dbg, cargo and librust-rayon-dev. Servers listen on
loopback.
"""
import shutil
import subprocess
from dataclasses import dataclass, field

from harness import TESTS, TOOLS, free_port

FOLDER = TOOLS / "real"
EDGES = 30000
JOB = """import json, os, threading
rows = [{"id": i, "name": f"user{i}", "tags": list("abc"), "score": i * 0.37} for i in range(200)]
def work():
    while True:
        json.loads(json.dumps(rows))
        os.getppid()
for _ in range(2):
    threading.Thread(target=work).start()
"""
CARGO = """[package]
name = "frames"
version = "1.0.0"
edition = "2021"
[dependencies]
rayon = "1"
[profile.release]
debug = true
"""


@dataclass
class Subject:
    command: list
    point: str = None  # or else it is measured end to end
    settings: dict = field(default_factory=dict)


def built(package, product, recipe):
    """The path of `product`, which `recipe` makes in the package's source."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    if not list(FOLDER.glob(f"{package}-*/{product}")):
        subprocess.run(f"apt-get -qq source {package} && cd {package}-*/ && {recipe}", shell=True,
                       cwd=FOLDER, check=True, stdout=subprocess.DEVNULL)
    return next(FOLDER.glob(f"{package}-*/{product}"))


def redis():
    server = built("redis", "src/redis-server", "make -j2 USE_SYSTEM_JEMALLOC=yes "
                   "USE_SYSTEM_LUA=yes USE_SYSTEM_HIREDIS=yes redis-server")
    port = free_port()
    return Subject([server, "--bind", "127.0.0.1", "--port", port, "--save", ""], "processCommand",
                   {"load": f"redis-benchmark -h 127.0.0.1 -p {port} -t set,get -r 1000000 "
                            "-n 1000000 -P 16 -l -q >/dev/null"})


def memcached():
    server, port = built("memcached", "memcached", "./configure && make -j2 memcached"), free_port()
    return Subject([server, "-u", "nobody", "-l", "127.0.0.1", "-p", port, "-t", 2],
                   "try_read_command_ascii",
                   {"load": f"memcaslap -s 127.0.0.1:{port} -T 1 -c 16 -d 32 -t 30s >/dev/null"})


def zstd():
    program = built("libzstd", "programs/zstd", "make -j2 -C programs zstd MOREFLAGS=-g")
    if not (corpus := FOLDER / "corpus.tar").exists():
        subprocess.run(["tar", "cf", corpus, "-C", "/usr", "include", "share/doc"], check=True)
    return Subject([program, "-qf", "-T2", "-o", "/dev/null", *[corpus] * 300],
                   "ZSTD_compressBlock_internal")


def write_graph(path):
    outputs = [f"obj/d{i % 300}/file{i}.o" for i in range(EDGES)]
    path.write_text("rule cc\n  command = cc -O2 $extra -c $in -o $out\n" + "".join(
        f"build {output}: cc main.c\n  extra = -DUNIT={i}\n" for i, output in enumerate(outputs)) +
        f"build all: phony {' '.join(outputs)}\n")
    path.with_name("main.c").touch()


def ninja():
    program = built("ninja-build", "b/ninja", "cmake -B b -DCMAKE_BUILD_TYPE=RelWithDebInfo "
                    "-DBUILD_TESTING=OFF && make -j2 -C b ninja")
    write_graph(FOLDER / "build.ninja")
    return Subject([program, "-C", FOLDER, "--quiet", "-n", "all"])


def python():
    (job := FOLDER / "job.py").write_text(JOB)
    return Subject([shutil.which("python3.11-dbg"), job], "os_getppid_impl")


def rayon():
    (crate := FOLDER / "frames").joinpath("src").mkdir(parents=True, exist_ok=True)
    (crate / "Cargo.toml").write_text(CARGO)
    shutil.copy2(TESTS / "real/frames.rs", crate / "src/main.rs")
    subprocess.run(["cargo", "build", "-q", "--release", "--offline",
                    "--config", 'source.crates-io.replace-with="debian"',
                    "--config", 'source.debian.directory="/usr/share/cargo/registry"'],
                   cwd=crate, check=True)
    return Subject([crate / "target/release/frames"], "frame_done")


SUBJECTS = {make.__name__: make for make in (redis, memcached, zstd, ninja, python, rayon)}
