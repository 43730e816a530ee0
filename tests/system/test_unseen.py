"""What would make an answer wrong is either allowed for, or said."""
import os
import re
import shutil
import sys
from pathlib import Path

from harness import COZ, Case, build, line_of, without_sections


class Unseen(Case):
    def test_failed_executions_are_left_out(self):
        script = (f"echo >>n; {build('serial.c')} 30; "
                  "[ $(($(wc -l <n) % 3)) != 2 ] || kill -SEGV $$")
        said = self.coz("run", "--end-to-end", "--repeat", 12, "---", "sh", "-c", script,
                        status=None).stderr
        self.assertSays(said, "4 of 12 executions failed", "SIGSEGV")
        self.assertEqual(len(self.experiments()), 8)

    def test_a_short_child_that_is_refused(self):
        packed = without_sections(build("serial.c", "-static"), self.folder / "packed")
        self.coz("run", "-p", "finish_round", "---", "sh", "-c", '"$0" 5; "$1" 5; true',
                 build("serial.c"), packed)
        self.assertIn("not-profiled", self.warnings())

    def test_time_in_code_from_a_jit(self):
        node = self.require(shutil.which("node"), "node")
        done = self.coz("prof", node, "-e", "let x = 1; for (let i = 0; i < 4e8; i++) x ^= x + i")
        self.assertSays(done.stdout + done.stderr, "[unknown code]", "as from a JIT")

    def test_another_language(self):
        for place in "work.py:3", "my_function":
            self.assertSays(self.coz("run", "-p", place, "---", os.path.realpath(sys.executable),
                                     "-c", "", status=None).stderr, "native code only", "Python")

    def test_a_launcher_leaves_the_point_pending(self):
        launcher = shutil.copy(shutil.which("timeout"), self.folder / "launcher")
        self.coz("run", "-p", "finish_round", "---", launcher, 99, build("serial.c"), 50)
        self.assertEqual(self.visits(), {"finish_round": 50})

    def test_a_point_in_the_load(self):
        self.coz("run", "-p", "finish_round", "--load", f"{build('serial.c')} 70", "---", "sleep",
                 99)
        self.assertEqual(self.visits(), {"finish_round": 70})

    def test_a_step_keeps_the_line_of_its_call(self):
        self.coz("run", "---", build("truth/handoff.c"), "pipe")
        self.assertRegex(self.profile.read_text(), r"about=stage.*\tlocation=\S*handoff\.c:")

    def test_a_loop_in_step_with_the_sampler(self):
        self.coz("run", "-p", "finish_round", "--fixed-speedup", 0, "---", build("lockstep.c"))
        share = re.search(r"([\d.]+)% .* three_quarters", self.coz("prof").stdout)[1]
        with self.unless_busy():
            self.assertAlmostEqual(float(share), 75, delta=10)

    def test_a_trap_in_a_program_that_sleeps_is_not_called_costly(self):
        self.coz("run", "--count-by", "trap", "-p", "finish_round", "--duration", "2s", "---",
                 build("naps.c"))
        self.assertNotIn("costly-point", self.warnings())

    def test_a_language_that_checks_its_signal_masks(self):
        program = "(print (sb-thread:join-thread (sb-thread:make-thread (lambda () " \
                  "(loop repeat 300000 sum (length (make-list 100)))))))"
        self.assertIn("30000000", self.coz("prof", self.require(shutil.which("sbcl"), "sbcl"),
                                           "--non-interactive", "--eval", program).stdout)


class Quota(Case):
    def limit_to_half_a_cpu(self):
        """Gives the start of a command line that runs under that quota."""
        groups = Path("/sys/fs/cgroup")
        group = (groups / "cpu" if (groups / "cpu").is_dir() else groups) / self.folder.name
        try:
            group.mkdir()
            self.addCleanup(group.rmdir)
            limit = group / ("cpu.max" if group.parent == groups else "cpu.cfs_quota_us")
            limit.write_text("50000")
        except OSError:
            self.skipTest("needs the right to set a CPU quota")
        return "sh", "-c", f'echo $$ >{group}/cgroup.procs && exec "$@"', "sh"

    def test_experiments_take_whole_periods_and_it_is_said(self):
        limited = self.limit_to_half_a_cpu()
        self.assertSays(self.execute(*limited, COZ, "doctor").stdout, "quota", "0.5")
        self.execute(*limited, COZ, "run", "-p", "finish_round", "--duration", 6, "---",
                     build("serial.c"), 10**9)
        with self.unless_busy():
            self.assertIn("cpu-quota", self.warnings())
            last = self.experiments()[-1]
            self.assertGreater(int(last["duration"]) + int(last.get("delay", 0)), 90e6)
        self.assertBest(line_of("serial.c", "heavy"))
