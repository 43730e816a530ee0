"""What the system tests and the benchmarks share."""
import atexit
import contextlib
import fcntl
import functools
import hashlib
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from load import Load

TESTS = Path(__file__).resolve().parent
SOURCE = TESTS.parent
BUILD = Path(os.environ.get("COZ_BUILD", SOURCE)).resolve()
ARCH = os.uname().machine
COZ = BUILD / "cli/coz"
TOOLS = BUILD / "test-tools"
DEBIAN_COZ = TOOLS / "coz-profiler/usr"
LIBRARIES = f"usr/lib/{ARCH}-linux-gnu"
NEWER_GLIBC = TOOLS / "newer-glibc" / LIBRARIES
LOADER = {"x86_64": "ld-linux-x86-64.so.2", "aarch64": "ld-linux-aarch64.so.1"}[ARCH]
# Registers: the first argument, its low half, and the second.
FIRST, FIRST_HALF, SECOND = {"x86_64": ("$rdi", "$edi", "$rsi"),
                             "aarch64": ("$x0", "$w0", "$x1")}[ARCH]
SYSTEM_CALLS = dict(zip(
    ["getrusage", "perf_event_open", "ptrace", "reboot", "rt_sigreturn", "timer_create", "write"],
    {"x86_64": [98, 298, 101, 169, 15, 222, 1],
     "aarch64": [165, 241, 117, 142, 139, 107, 64]}[ARCH]))
# As Ubuntu, Fedora and Debian 13 build their programs.
USUAL_FLAGS = {"x86_64": [], "aarch64": ["-mbranch-protection=standard"]}[ARCH]
ON_NEWER_GLIBC = (f"-Wl,--dynamic-linker={NEWER_GLIBC}/{LOADER}",
                  f"-Wl,--disable-new-dtags,-rpath={NEWER_GLIBC}")
GDBS = {"Debian": shutil.which("gdb"), "Minimal": TOOLS / "gdb-minimal/usr/bin/gdb",
        "Newest": TOOLS / "conda-gdb/bin/gdb"}

GOS = {"oldest": shutil.which("go"), "newest": TOOLS / "conda-go/go/bin/go"}
# Ways to link that leave no room for the library. musl's compiler lacks the kernel's headers.
FOR_MUSL = ("-idirafter", "/usr/include", "-idirafter", f"/usr/include/{ARCH}-linux-gnu")
LINKAGES = {"static": (None, ("-static",)), "static-pie": (None, ("-static-pie",)),
            "musl": ("musl-gcc", FOR_MUSL), "musl-static": ("musl-gcc", ("-static", *FOR_MUSL))}

# Far above what any test needs on a busy machine: it only ends a hang.
PATIENCE = int(os.environ.get("TEST_PATIENCE", 180))

BUSY = "the machine was busy"

ENVIRONMENT = {name: value for name, value in os.environ.items()
               if not name.startswith(("COZ_", "MAKE", "MFLAGS"))}
ENVIRONMENT.update(LC_ALL="C.UTF-8", COLUMNS="200")

# nohup and a shell's `&` leave these ignored, and every program that we start would inherit that.
for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


@functools.cache
def programs_folder():
    folder = Path(tempfile.mkdtemp(prefix="coz-programs-"))
    folder.chmod(0o755)
    atexit.register(shutil.rmtree, folder)
    return folder


def go_environment(with_c):
    return dict(ENVIRONMENT, CGO_ENABLED=str(int(with_c)), CC="gcc", GOTOOLCHAIN="local",
                GOCACHE=str(TOOLS / "go-cache"), GOFLAGS="", GOPROXY="off")


def source_of(name):
    return TESTS / name if (TESTS / name).exists() else TESTS / "targets" / name


def build(name, *flags, compiler=None):
    """Compiles a program of tests/targets, once for each set of flags."""
    source = source_of(name)
    if source.suffix == ".rs":
        command = ["rustc", "-g", "-O", "--edition=2021", source, *flags]
    elif source.suffix == ".go":
        command = [compiler or GOS["oldest"] or "go", "build", *flags, source]
    else:
        default = ["g++", "-std=c++20"] if source.suffix == ".cpp" else ["gcc", "-D_GNU_SOURCE="]
        command = [compiler or default[0], default[1], "-O2", "-g", "-pthread", *USUAL_FLAGS,
                   source, *flags, f"-I{SOURCE}/runtime", f"-I{SOURCE}"]
    if not shutil.which(command[0]):
        raise unittest.SkipTest(f"needs {command[0]}")
    output = programs_folder() / hashlib.sha1(repr(command).encode()).hexdigest()[:8] / source.stem
    output.parent.mkdir(exist_ok=True)
    output.parent.chmod(0o755)
    # Tests that run at once share it.
    with open(output.parent.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not output.exists():
            at = 2 if source.suffix == ".go" else len(command)
            done = subprocess.run([*command[:at], "-o", output, *command[at:]], text=True,
                                  capture_output=True, env=go_environment("cgo" in source.name))
            assert done.returncode == 0, done.stderr
    return output


def build_linked(linkage, name, *flags):
    compiler, linking = LINKAGES[linkage]
    if name.endswith(".rs"):
        linking = "-C", "target-feature=+crt-static"
    return build(name, *flags, *linking, compiler=compiler)


def without_sections(program, path):
    """A copy, as a packer leaves it."""
    data = bytearray(Path(program).read_bytes())
    data[40:48], data[60:64] = bytes(8), bytes(4)
    path.write_bytes(data)
    path.chmod(0o755)
    return path


def copy_libraries(folder, count):
    """The libraries that multitude.c loads."""
    for number in range(1, count + 1):
        shutil.copy(build("multitude.c", "-DLIBRARY", "-shared", "-fPIC"), folder / f"{number}.so")


def line_of(name, mark):
    """FILE:LINE of the line whose comment is `mark`."""
    lines = source_of(name).read_text().splitlines()
    numbers = [i for i, line in enumerate(lines, 1) if f"/* {mark} */" in line]
    assert len(numbers) == 1, (name, mark)
    return f"{Path(name).name}:{numbers[0]}"


def in_gdb(*commands):
    """The start of a command line that runs them in GDB. `--args` or `-p` may follow."""
    return [COZ, "gdb", "-nx", "-batch",
            *(word for command in commands for word in ("-ex", command))]


def records(path):
    return [dict([("type", kind), *(field.split("=", 1) for field in fields)])
            for kind, *fields in (line.split("\t") for line in path.read_text().splitlines())]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def end_group(process):
    try:
        os.killpg(process.pid, signal.SIGKILL)
    except ProcessLookupError:
        pass
    process.communicate()


def conda_program(package, program):
    """A program from conda-forge, or None if micromamba cannot get it."""
    path = TOOLS / f"conda-{package}" / "bin" / program
    if not path.exists() and shutil.which("micromamba"):
        subprocess.run(["micromamba", "create", "-q", "-y", "-p", path.parent.parent,
                        "-c", "conda-forge", package], capture_output=True)
    return path if path.exists() else None


class Case(unittest.TestCase):
    """Each test has a folder of its own, which is kept if it fails."""

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="coz-test-"))
        self.profile = self.folder / "profile.coz"
        self.load = Load()

    def remove_folder(self):
        if hasattr(self, "folder"):
            shutil.rmtree(self.folder)

    def require(self, path, what):
        if not path or not Path(path).exists():
            self.skipTest(f"needs {what}")
        return path

    def require_real_root(self):
        """Entering a mount namespace leaves a chroot, and other files would be read."""
        root = "stat", "-c%d:%i", "/"
        entered = self.execute("nsenter", "--mount=/proc/self/ns/mnt", *root, status=None)
        if entered.stdout != self.execute(*root).stdout:
            self.skipTest("needs to be outside a chroot")

    def start(self, *command, env=None, **options):
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
                   "cwd": self.folder, **options}
        process = subprocess.Popen([str(word) for word in command], text=True, errors="replace",
                                   env={**ENVIRONMENT, **(env or {})}, start_new_session=True,
                                   **options)
        self.addCleanup(lambda: process.returncode is None and end_group(process))
        return process

    def execute(self, *command, status=0, input="", patience=1, **options):
        process = self.start(*command, **options)
        stdout, stderr = process.communicate(input, timeout=patience * PATIENCE)
        if status is not None:
            self.assertEqual(process.returncode, status, f"\n{stdout}\n{stderr}")
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)

    def coz(self, *arguments, **options):
        return self.execute(COZ, *arguments, **options)

    def readable_copy(self):
        """The coz command, where any user can run it."""
        self.folder.chmod(0o777)
        for part in ("cli/coz", "runtime/libcoz.so", "runtime/libcoz-bare.so",
                     "gdbext/libcoz-gdb.so"):
            (self.folder / part).parent.mkdir(exist_ok=True)
            shutil.copy(BUILD / part, self.folder / part)
        return self.folder / "cli/coz"

    def report(self, *arguments):
        return json.loads(self.coz("report", "--json", *arguments).stdout)

    def visits(self, *arguments):
        return {point["name"]: point["visits"] for point in self.report(*arguments)["points"]}

    def warnings(self):
        return [warning["code"] for warning in self.report()["warnings"]]

    @contextlib.contextmanager
    def unless_busy(self):
        """Holds checks of a gain's size or rank. Only others' load excuses their failure."""
        try:
            yield
        except AssertionError:
            if not self.load.is_heavy():
                raise
            self.skipTest(f"{BUSY}: others used {self.load.cores():.1f} cores")

    def assertBest(self, place, *arguments):
        """The top result is at that place."""
        results = self.report(*arguments)["results"]
        self.assertTrue(any(place in result["location"] for result in results), results)
        with self.unless_busy():
            self.assertIn(place, results[0]["location"])

    def experiments(self):
        return [record for record in records(self.profile) if record["type"] == "experiment"]

    def open_terminal(self, *command, env=None):
        self.require(shutil.which("tmux"), "tmux")
        self.tmux = ["tmux", "-f", "/dev/null", "-S", self.folder / "tmux"]
        self.execute(*self.tmux, "new-session", "-d", "-x", 120, "-y", 60, *command, env=env)
        self.addCleanup(subprocess.run, [*self.tmux, "kill-server"], capture_output=True)

    def type(self, *keys):
        self.execute(*self.tmux, "send-keys", *keys)

    def see(self, pattern):
        self.screen = ""

        def look():
            self.screen = self.execute(*self.tmux, "capture-pane", "-p").stdout
            return re.search(pattern, self.screen)

        try:
            wait_until(look, pattern)
        except AssertionError:
            self.fail(f"no {pattern} in:\n{self.screen}")

    def assertSays(self, text, *phrases):
        for phrase in phrases:
            self.assertIn(phrase, re.sub(r"\s+", " ", text))


class GdbCase(Case):
    """Subclass it through for_each_gdb()."""
    debugger = None

    def setUp(self):
        super().setUp()
        self.require(self.debugger, "this build of GDB")
        self.gdb_command = [COZ, "gdb", "-nx", "-q"]
        self.gdb_environment = {"COZ_GDB": str(self.debugger)}

    def gdb(self, script, *program, status=0, env=None):
        """Runs a script, which stops at its first error. Returns all the output."""
        (self.folder / "script.gdb").write_text(script + "\n")
        return self.batch("-x", "script.gdb", *["--args"] * bool(program), *program, status=status,
                          env=env)

    def batch(self, *arguments, status=0, env=None):
        done = self.execute(*self.gdb_command, "-batch", *arguments, status=status,
                            env={**self.gdb_environment, **(env or {})}, stderr=subprocess.STDOUT)
        self.gdb_status = done.returncode
        return done.stdout


def for_each_gdb(tests, namespace):
    """Makes a test class from the mixin `tests` for each build of GDB."""
    for label, debugger in GDBS.items():
        name = tests.__name__ + label
        namespace[name] = type(name, (tests, GdbCase),
                               {"debugger": debugger, "__module__": tests.__module__})
