"""JDKs, and the Java programs of the tests."""
import functools
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import BUILD, TOOLS, programs_folder, source_of

AGENT = BUILD / "runtime/libcoz-jvm.so"
JAVA = shutil.which("java")
# ./quickstart fetches these.
JDKS = {"Installed": JAVA,
        **{version: TOOLS / f"conda-jdk{version}/lib/jvm/bin/java" for version in (11, 21, 25)}}
COLLECTORS = {"G1": ["-XX:+UseG1GC"], "ZGC": ["-XX:+UnlockExperimentalVMOptions", "-XX:+UseZGC"]}
JARS = Path("/usr/share/java")


def compile_java(sources, folder, *flags):
    done = subprocess.run(["javac", "--release", "11", "-d", folder, *flags, *sources],
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@functools.cache
def classes(name, *flags):
    """Compiles a folder of sources, once for each set of flags."""
    folder = Path(tempfile.mkdtemp(dir=programs_folder()))
    folder.chmod(0o755)
    compile_java(source_of(name).rglob("*.java"), folder, *flags)
    return folder


def real_program(name, java=JAVA, options=()):
    """The start of a command line for a program of tests/real/java."""
    jars = [JARS / "h2.jar", *JARS.glob("lucene-core-8*.jar")]
    assert all(jar.exists() for jar in jars) and jars[1:], "install libh2-java and liblucene8-java"
    path = ":".join(map(str, jars))
    return [str(java), *options, "-cp", f"{classes('real/java', '-cp', path)}:{path}", name]


def ask(process, number):
    """One exchange with a program that serves."""
    process.stdin.write(f"{number}\n")
    process.stdin.flush()
    return int(process.stdout.readline())
