"""Other machines for --on: an sshd on loopback, and network namespaces with slow links."""
import contextlib
import os
import shlex
import shutil
import subprocess
from pathlib import Path

from harness import COZ, ENVIRONMENT, build, end_group, free_port, wait_until

SSHD = shutil.which("sshd", path="/usr/sbin:/usr/bin")
MPI_ENVIRONMENT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
                   "OMPI_MCA_rmaps_base_oversubscribe": "1",
                   "OMPI_MCA_hwloc_base_binding_policy": "none"}
PATH_WITH_COZ = f"{COZ.parent}:{os.environ['PATH']}"


def can_make_network():
    return os.getuid() == 0 and SSHD and shutil.which("ip") and Path("/dev/net/tun").exists()


class Machines(contextlib.ExitStack):
    """Ends what it has started. All of them see our files."""

    def __init__(self, folder):
        super().__init__()
        self.folder = Path(folder) / "ssh"
        self.folder.mkdir(mode=0o700)
        self.key = self.folder / "key"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.key], check=True)
        (self.folder / "config").write_text(
            f"IdentityFile {self.key}\nStrictHostKeyChecking no\nUserKnownHostsFile /dev/null\n"
            "BatchMode yes\nLogLevel ERROR\nKexAlgorithms curve25519-sha256\n")
        self.ssh = f"ssh -F {self.folder}/config"

    def start(self, *command, env=None, **options):
        process = subprocess.Popen([str(word) for word in command], text=True,
                                   env={**ENVIRONMENT, **(env or {})}, start_new_session=True,
                                   **{"stdin": subprocess.DEVNULL, **options})
        self.callback(lambda: process.returncode is None and end_group(process))
        return process

    def serve(self, address, port, inside=(), path=PATH_WITH_COZ):
        """Starts an sshd, and gives the command that reaches it."""
        log = self.folder / f"{address}-{port}.log"
        if os.getuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        settings = {"HostKey": self.key, "AuthorizedKeysFile": f"{self.key}.pub", "PidFile": "none",
                    "ListenAddress": f"{address}:{port}", "StrictModes": "no", "UsePAM": "no",
                    "PasswordAuthentication": "no", "MaxStartups": 100,
                    "SetEnv": f"PATH={path} HOME={self.folder} LC_ALL=C.UTF-8"}
        self.start(*inside, SSHD, "-D", "-f", "/dev/null", "-E", log,
                   *(f"-o{name}={value}" for name, value in settings.items()))
        wait_until(lambda: log.exists() and "listening" in log.read_text(), "sshd")
        return f"{self.ssh} -p {port} {address}"

    def on_loopback(self, **options):
        return self.serve("127.0.0.1", free_port(), **options)


class Network(Machines):
    """Machine 0 is the user's. Each has its own name, shared memory and monotonic clock."""

    def __init__(self, folder, count, round_trip_us):
        super().__init__(folder)
        self.addresses = [f"10.9.0.{number + 1}" for number in range(count)]
        self.holders = [self.start_holder(number) for number in range(count)]
        self.relay = self.start(build("slow_network.c"), round_trip_us // 2,
                                *(holder.pid for holder in self.holders), stdout=subprocess.PIPE)
        assert self.relay.stdout.readline() == "ready\n"
        for number, address in enumerate(self.addresses):
            subprocess.run([*self.inside(number), "ip", "-batch", "-"], text=True, check=True,
                           input=f"link set lo up\nlink set slow up\n"
                                 f"address add {address}/24 dev slow\n")
        self.on = [None] + [self.serve(address, 22, self.inside(number))
                            for number, address in enumerate(self.addresses) if number]

    def start_holder(self, number):
        holder = self.start(
            "unshare", "--net", "--ipc", "--uts", "--mount", "sh", "-ec",
            f"hostname host{number}; mount -t tmpfs tmpfs /dev/shm; echo; exec sleep infinity",
            stdout=subprocess.PIPE)
        assert holder.stdout.readline() == "\n"
        return holder

    def inside(self, number):
        """The start of a command line that runs there."""
        skew = ["unshare", "--time", f"--monotonic={1000 * number}"] * Path(
            "/proc/self/ns/time").exists()
        return ["nsenter", f"--target={self.holders[number].pid}", "--net", "--ipc", "--uts",
                "--mount", f"--wd={self.folder.parent}", *skew]

    def mpirun(self, *numbers):
        """With one rank on each of those machines."""
        settings = {"plm_rsh_agent": self.ssh, "plm_rsh_no_tree_spawn": "1", "btl": "self,tcp",
                    "btl_tcp_if_include": "slow", "oob_tcp_if_include": "slow"}
        return shlex.join(["mpirun", "-H", ",".join(self.addresses[number] for number in numbers),
                           *(word for pair in settings.items() for word in ("--mca", *pair))])
