"""What only AArch64 has."""
import re
import shutil
from pathlib import Path

from harness import COZ, PATIENCE, Case, build, free_port, in_gdb, is_listening, wait_until


def place_of(case, program, label):
    return "*0x" + re.search(rf"(\w+) T {label}$", case.execute("nm", program).stdout, re.M)[1]


class Feature(Case):
    def require_feature(self, name):
        if name not in Path("/proc/cpuinfo").read_text().split():
            self.skipTest(f"needs a processor with {name}")


class ExclusivePairs(Case):
    def test_a_point_that_must_be_counted_inside_one_is_refused(self):
        program = build("aarch64/targets/exclusive.c")
        place = place_of(self, program, "between")
        for way, point in ("patch", f"{place} if $x0"), ("hardware", place), ("trap", place):
            done = self.coz("run", "--count-by", way, "-p", point, "---", program, status=125)
            self.assertSays(done.stderr, "exclusive", "nearby")
        done = self.execute(*in_gdb("start", "coz set count-by hardware",
                                    "coz progress *between", "coz run"), program, status=None)
        self.assertSays(done.stdout + done.stderr, "exclusive", "nearby")

    def test_the_function_around_one_is_counted(self):
        self.coz("run", "-p", "add_one", "---", build("aarch64/targets/exclusive.c"))
        self.assertEqual(self.visits(), {"add_one": 1000})


class BranchProtection(Feature):
    def test_guarded_functions_are_counted_and_signed_frames_unwound(self):
        self.require_feature("bti")
        source = "aarch64/targets/guarded.c"
        program = build(source, str(build(source, "-DLIBRARY", "-shared", "-fPIC",
                                          "-nostartfiles")))
        for way in "patch", "trap":
            self.coz("run", "--count-by", way, "-o", way, "-p", "leaf", "-p", "signs", "---",
                     program)
            self.assertEqual(self.visits(way), {"leaf": 1000, "signs": 500})
        self.assertRegex(self.coz("prof", "--folded", "patch").stdout,
                         r"main;signs;leaf \d+")


class ScalableVectors(Feature):
    def setUp(self):
        super().setUp()
        self.require_feature("sve")
        self.program = build("aarch64/targets/scalable.c")
        self.point = f"few={place_of(self, self.program, 'visited')} if $x0 < 10"

    def test_a_condition_keeps_them(self):
        self.coz("run", "-p", self.point, "---", self.program)
        self.assertEqual(self.visits(), {"few": 10})

    def test_attach_keeps_them(self):
        process = self.start(self.program)
        process.stdout.readline()
        for _ in range(5):
            self.coz("attach", "-p", self.point, "--duration", "200ms", process.pid)
        self.assertEqual(process.communicate("", timeout=PATIENCE)[1], "")
        self.assertEqual(process.returncode, 0)


class RealProgram(Case):
    def digest_after_work(self, *prefix):
        """Of all that a redis holds, and what was said on the way."""
        port = free_port()
        (self.folder / "dump.rdb").unlink(missing_ok=True)
        server = self.start(*prefix, self.redis, "--bind", "127.0.0.1", "--port", port, "--save",
                            "", "--logfile", "log", "--enable-debug-command", "yes",
                            stderr=self.said)
        wait_until(lambda: server.poll() is not None or is_listening(port), "the server")
        commands = "".join(
            f"set k{n} {n * n}\nhset h f{n % 70} {n}\nzadd z {n % 13}.5 m{n}\npfadd p {n}\n"
            f"lpush l {n}\neval 'return redis.sha1hex(ARGV[1])' 0 {n}\n" for n in range(500))
        answers = self.execute("redis-cli", "-p", port, input=commands +
                               "sort l limit 0 9\ndebug reload\ndebug digest\nshutdown\n").stdout
        server.communicate(timeout=PATIENCE)
        self.assertEqual(server.returncode, 0)
        return answers

    def test_every_function_of_redis_gets_a_patch_and_its_answers_stay(self):
        self.redis = self.require(shutil.which("redis-server"), "redis-server")
        entries = set(re.findall(r"^(\w+) \w+ T ", self.execute("nm", "-DS", self.redis).stdout,
                                 re.M))
        with open(self.folder / "said", "w+") as self.said:
            plain = self.digest_after_work()
            points = [word for entry in entries for word in ("-p", f"*0x{entry}")]
            self.assertEqual(self.digest_after_work(COZ, "run", "-v", *points, "---"), plain)
            self.said.seek(0)
            patched = self.said.read().count("counted by patch")
        print(f"{patched} of the {len(entries)} functions of redis-server got a patch")
        self.assertRegex(plain, r"\n[0-9a-f]{40}\n$")
        self.assertGreaterEqual(patched, 0.99 * len(entries))
        self.assertGreater(sum(map(bool, self.visits().values())), 300)
