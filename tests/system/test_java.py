"""Java programs: points, stacks, attaching, GDB and the views."""
import json
import re
import shutil
import zipfile
from pathlib import Path

from harness import (COZ, PATIENCE, TESTS, Case, build, for_each_gdb, line_of, records,
                     wait_until)
from java import AGENT, COLLECTORS, JAVA, JDKS, ask, classes, compile_java
from processes import children

SOURCES = TESTS / "targets/java"
SHOP = "java/com/acme/Shop.java"


def shop(mark):
    return line_of(SHOP, mark)


class WithJava:
    java = JAVA

    def setUp(self):
        super().setUp()
        self.require(AGENT, "a build with a JDK")
        self.require(self.java, "this JDK")

    def command(self, name, *arguments, options=(), path=None):
        return [self.java, *options, "-cp", path or classes("java"), f"com.acme.{name}", *arguments]

    def run_alike(self, options, command):
        """Profiles it, and holds its output against that of a plain run."""
        plain, profiled = self.execute(*command), self.coz("run", "-q", *options, "---", *command)
        self.assertEqual(profiled.stdout, plain.stdout)
        self.assertNotRegex(profiled.stderr, "(?i)picked up|warning")

    def serve(self, *command):
        self.jvm = self.start(*command)
        self.assertEqual(self.jvm.stdout.readline(), "ready\n")
        self.pid = self.jvm.pid

    def said(self):
        return "\n".join(warning["message"] for warning in self.report()["warnings"])

    def shares(self, *options):
        rows = json.loads(self.coz("prof", "--json", "--top", 0, *options).stdout)["rows"]
        return {row["location"] or row["function"]: row["share"] for row in rows}

    def has_agent_thread(self):
        return "coz agent" in self.execute("ps", "-L", "-ocomm=", self.pid).stdout


class EachJdk(WithJava):
    def test_counts_are_exact_with_each_collector(self):
        points = {"com.acme.Shop.checkout": 8000, "Shop.tax": 8000, "price": 8000,
                  shop("every fourth"): 2000, "com.acme.Shop:" + shop("paid").split(":")[1]: 8000}
        for options in COLLECTORS.values():
            self.run_alike([word for point in points for word in ("-p", point)],
                           self.command("Shop", "count", 4000, options=[*options, "-Xcheck:jni"]))
            self.assertEqual(self.visits(), points)
            self.profile.unlink()

    def test_every_line_of_awkward_code_takes_a_point(self):
        lines = (SOURCES / "com/acme/Forms.java").read_text().splitlines()
        expected = {f"Forms.java:{number}": int(count) for number, text in enumerate(lines, 1)
                    for count in re.findall(r"/\* (\d+) \*/", text)}
        expected.update({"Forms.loopsFromItsStart": 100, "Forms.get": 100, "Square.area": 100,
                         "Forms.Square.area": 100, "Forms.<init>": 200})
        points = {*expected, *(f"Forms.java:{number}" for number in range(1, len(lines)))}
        self.run_alike([word for point in points for word in ("-p", point)],
                       self.command("Forms", options=["-Xverify:all"], path=classes("java", "-g")))
        visits = self.visits()
        self.assertEqual({point: visits[point] for point in expected}, expected)

    def test_stacks_have_lines_through_inlined_and_interpreted_frames(self):
        for options in [], ["-Xint"]:
            self.coz("prof", *self.command("Shop", "count", 4000 if options else 100000,
                                           options=options))
            shares = self.shares("--under", "Shop.checkout")
            price, tax = (shares[f"com/acme/{shop(mark)}"] for mark in ("price", "tax"))
            self.assertGreater(price + tax, 0.9)
            self.assertAlmostEqual(price / (price + tax), 0.75, delta=0.1)
            self.assertRegex(self.coz("prof", "--folded").stdout,
                             r"(?m)^java.lang.Thread.run;.*com.acme.Shop.lambda\$count\$0;"
                             r"com.acme.Shop.checkout;com.acme.Shop.price \d+$")
            self.profile.unlink()

    def test_attached_it_counts_exactly_and_is_left_as_it_was(self):
        self.serve(*self.command("Shop", "serve", options=["-Xcheck:jni"]))
        each = ask(self.jvm, 20000)
        for turn in range(2):
            coz = self.start(COZ, "attach", "-p", "Shop.checkout", self.pid)

            def visits():
                return self.profile.exists() and self.visits().get("Shop.checkout")

            wait_until(lambda: ask(self.jvm, 1) and visits(), "the first visit")
            before, total = visits(), ask(self.jvm, 0)
            self.assertEqual((ask(self.jvm, 20000) - total - each) % 2 ** 64, 0)
            coz.terminate()
            coz.communicate(timeout=PATIENCE)
            self.assertEqual(visits() - before, 40000)
            wait_until(lambda: not self.has_agent_thread(), "the agent's thread to end")
            self.profile.unlink()
        self.assertEqual(self.jvm.communicate("", timeout=PATIENCE), ("", ""))
        self.assertEqual(self.jvm.returncode, 0)


for label, path in JDKS.items():
    name = f"Jdk{label}"
    globals()[name] = type(name, (EachJdk, Case), {"java": path, "__module__": __name__})


class Answers(WithJava, Case):
    def profile_shop(self, *options, path=None):
        self.coz("run", "-p", "Shop.checkout", "--duration", "2s", *options, "---",
                 *self.command("Shop", "busy", path=path))

    def subjects(self, *options):
        return {result["location"] for result in self.report(*options)["results"]}

    def test_names_and_every_view(self):
        self.profile_shop()
        self.assertBest(f"com/acme/{shop('price')}")
        self.assertIn(("com.acme.Shop.price", "main"), [(result["function"], result["thread"])
                                                        for result in self.report()["results"]])
        self.assertEqual({path.split(":")[0] for path in self.subjects()}, {"com/acme/Shop.java"})
        self.assertSays(self.coz("report").stdout, "Source not found: com/acme/Shop.java")
        self.assertSays(self.coz("report", "--source-dir", SOURCES).stdout, "/* price */")
        shutil.copytree(SOURCES, self.folder / "shop/src/main/java")
        listing = self.coz("annotate", "--at", "Shop.price")
        self.assertSays(listing.stdout, "static long price(long item) {", "return item;")
        self.assertNotIn("cannot be read", listing.stderr)
        self.assertSays(self.coz("annotate", "--asm").stderr, "no instructions")
        self.coz("plot", "--no-browser", "-o", "page.html")
        self.assertIn("/* price */", (self.folder / "page.html").read_text())
        self.assertNotIn(f"com/acme/{shop('tax')}", self.subjects("--under", "Shop.price"))

    def test_two_builds_of_a_jar_with_their_sources_beside_them(self):
        text = (SOURCES / "com/acme/Shop.java").read_text()
        for source in text, "// Moves every line.\n" + text.replace("i < 6000", "i < 3000"):
            (self.folder / "a").mkdir(exist_ok=True)
            (self.folder / "a/Shop.java").write_text(source)
            compile_java([self.folder / "a/Shop.java"], self.folder / "classes")
            shutil.rmtree(self.folder / "a")
            self.execute("jar", "cf", "a shop.jar", "-C", "classes", ".")
            with zipfile.ZipFile(self.folder / "a shop-sources.jar", "w",
                                 zipfile.ZIP_DEFLATED) as sources:
                sources.writestr("com/acme/Shop.java", source)
            self.profile_shop(path="a shop.jar")
        self.assertIn("other-builds", self.warnings())
        self.assertSays(self.coz("report").stdout, "i < 3000")
        (self.folder / "a shop-sources.jar").rename(self.folder / "moved.zip")
        self.assertSays(self.coz("report", "--source-dir", "moved.zip").stdout, "i < 3000")
        number = int(shop("price").split(":")[1])
        self.assertRegex(self.coz("diff").stdout, f"Shop.java:{number} +Shop.java:{number + 1} ")

    def test_fixed_code_and_scopes(self):
        self.profile_shop("--fixed-line", shop("tax"), "--fixed-function", "Shop.price")
        self.assertEqual({record["selected"] for record in self.experiments()},
                         {f"com/acme/{shop('tax')}", f"com/acme/{shop('price')}"})
        for scope in ["-s", "com.acme.Shop.t%"], ["-s", "com.acme.%", "--exclude", "%.Shop.price"]:
            self.profile.unlink()
            self.profile_shop(*scope)
            self.assertIn(f"com/acme/{shop('tax')}", self.subjects())
            self.assertNotIn(f"com/acme/{shop('price')}", self.subjects())

    def test_latency(self):
        # A machine that drifts takes more requests for a percentile, and runs add up.
        for _ in range(10):
            self.coz("run", "--begin", "Shop.checkout", "--end", "Shop.tax", "--duration", "2s",
                     "---", *self.command("Shop", "busy"))
            if any(result["verdict"] == "helps"
                   for result in self.report("--metric", "p50")["results"]):
                break
        (point,) = self.report()["points"]
        self.assertTrue(0 < point["p50"] <= point["p90"], point)
        self.assertEqual(point["unmatched"], 0)
        self.assertBest(f"com/acme/{shop('price')}", "--metric", "p50")
        self.assertBest(f"com/acme/{shop('price')}")

    def test_the_collector_is_a_kind_of_thread(self):
        self.coz("run", "-p", "Truth.done", "--duration", "3s", "---", self.java,
                 "-XX:+UseSerialGC", "-Xmx128m", "-cp", classes("truth/java"), "Truth", "gc")
        threads = {result["thread"] for result in self.report("--by", "thread")["results"]}
        self.assertLessEqual({"GC", "allocator"}, threads)
        self.assertSays(self.coz("report").stdout, "in the GC thread", "allocate less")

    def test_virtual_threads_have_stacks_and_count(self):
        self.coz("run", "-p", "Truth.done", "--duration", "2s", "---",
                 self.require(JDKS[21], "JDK 21"), "-cp", classes("truth/java"), "Truth", "virtual")
        self.assertGreater(self.visits()["Truth.done"], 50)
        self.assertIn(line_of("truth/java/Truth.java", "target: virtual"), self.subjects())

    def test_warm_up_is_left_out_unless_the_user_chooses(self):
        # Far longer than a JVM takes to start, and shorter than the least warm-up.
        self.coz("run", "-p", "Shop.checkout", "---", "sh", "-c", '(echo 1; sleep 0.3) | "$@"',
                 "sh", *self.command("Shop", "serve"))
        self.assertSays(self.said(), "to warm up", "--wait 0")
        self.assertEqual(self.experiments(), [])
        self.profile.unlink()
        self.coz("run", "-p", "Shop.checkout", "--wait", 0, "---",
                 *self.command("Shop", "count", 10000))
        self.assertNotIn("unsampled", records(self.profile)[-1])
        self.assertNotIn("to warm up", self.said())

    def test_doctor(self):
        self.assertRegex(self.coz("doctor", self.java).stdout, r"ok +debug info +JDK \d+")


class Launching(WithJava, Case):
    def test_a_script_that_starts_two_and_clears_the_usual_variable(self):
        script = 'unset JAVA_TOOL_OPTIONS; "$@" && exec "$@"'
        self.run_alike(["-p", shop("paid")],
                       ["sh", "-c", script, "sh", *self.command("Shop", "count", 100)])
        self.assertEqual(self.visits(), {shop("paid"): 400})

    def test_a_named_module_and_a_source_file(self):
        (self.folder / "module-info.java").write_text("module shop {}")
        compile_java([self.folder / "module-info.java", SOURCES / "com/acme/Shop.java"],
                     self.folder / "module")
        for way in ["-p", "module", "-m", "shop/com.acme.Shop"], [SOURCES / "com/acme/Shop.java"]:
            self.run_alike(["-p", "checkout"], [self.java, *way, "count", 100])
            self.assertEqual(self.visits(), {"checkout": 200})
            self.profile.unlink()

    def test_a_program_that_is_linked_with_the_jvm(self):
        home = Path(self.java).resolve().parent.parent
        program = build("embeds.c", f"-I{home}/include", f"-I{home}/include/linux",
                        f"-L{home}/lib/server", f"-Wl,-rpath={home}/lib/server", "-ljvm")
        self.coz("run", "-p", "Shop.checkout", "--duration", "2s", "---", program,
                 f"-Djava.class.path={classes('java')}", "busy")
        self.assertGreater(self.visits()["Shop.checkout"], 0)

    def test_a_class_that_another_agent_has_loaded(self):
        (self.folder / "manifest").write_text("Premain-Class: com.acme.Hosts\n")
        self.execute("jar", "cfm", "agent.jar", "manifest", "-C", classes("java"), ".")
        self.run_alike(["-p", "Shop.checkout", "-p", "Shop.main"],
                       self.command("Shop", "count", 100, options=["-javaagent:agent.jar"]))
        self.assertEqual(self.visits(), {"Shop.checkout": 200, "Shop.main": 1})

    def test_two_classes_of_one_name(self):
        for method in "work", "rest":
            (self.folder / "Guest.java").write_text(
                "public class Guest implements Runnable {"
                f" void {method}() {{}} public void run() {{ {method}(); }} }}")
            compile_java([self.folder / "Guest.java"], self.folder / method)
        self.serve(*self.command("Hosts", "work", "rest"))
        for point in "Guest.work", "Guest.rest":
            self.coz("attach", "-p", point, "--duration", "2s", self.pid)
            self.assertGreater(self.visits()[point], 0)

    def test_a_native_program_in_a_jdks_prefix_is_no_part_of_it(self):
        for folder in "bin", "lib":
            (self.folder / folder).mkdir()
        (self.folder / "lib/modules").touch()
        self.coz("run", "-p", "finish_round", "---",
                 shutil.copy(build("serial.c"), self.folder / "bin"), 5)
        self.assertEqual(self.visits(), {"finish_round": 5})

    def test_a_point_in_the_jdk_by_its_whole_name(self):
        point = "java.util.concurrent.atomic.AtomicLong.addAndGet"
        self.run_alike(["-p", point], self.command("Shop", "count", 100))
        self.assertGreaterEqual(self.visits()[point], 200)

    def test_attaching_in_a_container(self):
        inside = ["unshare", "--mount", "--pid", "--net", "--fork", "--mount-proc", "sh", "-c",
                  f'mount -t tmpfs none "{COZ.parent.parent}" && exec "$@"', "sh"]
        if self.execute(*inside, "true", status=None).returncode:
            self.skipTest("needs the right to make namespaces")
        self.require_real_root()
        self.serve(*inside, *self.command("Shop", "busy"))
        self.coz("attach", "-p", "Shop.checkout", "--duration", "2s", children(self.pid)[0])
        self.assertGreater(self.visits()["Shop.checkout"], 0)


class Reasons(WithJava, Case):
    def assertExplains(self, command, reasons):
        self.run_alike([word for point in reasons for word in ("-p", point)], command)
        for point, reason in reasons.items():
            self.assertRegex(self.said(), re.escape(point) + ".*" + reason)
        self.assertEqual(set(self.visits().values()), {0})

    def test_what_is_not_there(self):
        line = int(shop("no code").split(":")[1])
        self.assertExplains(self.command("Shop", "count", 20000), {
            "Shopp.checkout": "no class named Shopp was loaded.\nDid you mean Shop",
            "org.acme.Shop:12": "no class named .*\nDid you mean com.acme.Shop",
            "Store.java:3": "no class from a file named Store.java",
            "Shop.checkot": "Shop has no method named checkot.\nDid you mean checkout",
            shop("no code"): f"\nThe nearest lines with code are {line - 2} and {line + 1}",
            "Shop.tax(long)": "without its parameters"})

    def test_an_abstract_method(self):
        self.assertExplains(self.command("Forms"), {"Shape.area": "abstract or native"})

    def test_no_line_tables(self):
        command = self.command("Shop", "count", 50000, path=classes("java", "-g:none"))
        self.assertExplains(command, {shop("paid"): "without line tables.\nName a method"})
        self.profile.unlink()
        shown = self.coz("prof", "-f", *command)
        self.assertSays(shown.stdout + shown.stderr, " Shop.price", "have no line tables")

    def test_a_loader_that_hides_the_probe(self):
        self.assertExplains(self.command("Sealed"), {"Forms.switches": "its class loader hides"})

    def test_a_method_that_cannot_grow(self):
        (self.folder / "Huge.java").write_text(
            "package com.acme; class Huge { public static void main(String[] words) { int i = 0;"
            + "i++;" * 21843 + "} }")
        compile_java([self.folder / "Huge.java"], self.folder)
        self.assertExplains(self.command("Huge", path="."), {"Huge.main": "as large as Java"})

    def test_no_jvm_or_no_agent(self):
        self.assertSays(self.coz("run", "-p", "Shop.java:3", "---", "sh", "-c", ":").stderr,
                        "code for a JVM, and none was profiled")
        coz = self.readable_copy()
        self.assertSays(self.execute(coz, "run", "-p", "Shop.tax", "---",
                                     *self.command("Shop", "count", 1)).stderr,
                        "could not load libcoz-jvm.so", "Install a JDK")
        self.assertSays(self.execute(coz, "doctor", self.java).stdout, "built without its agent")

    def test_a_loop_that_was_running_at_the_attach(self):
        self.serve(*self.command("Shop", "busy"))
        self.coz("attach", "-p", shop("endless"), "--duration", "2s", self.pid)
        self.assertSays(self.said(), "com.acme.Shop.main was already running")

    def test_a_class_is_left_alone_if_its_loop_would_slow_down(self):
        for arguments in [], ["rests"]:
            self.serve(*self.command("Grinder", *arguments, options=["-Xbatch"]))
            wait_until(lambda: int(Path(f"/proc/{self.pid}/stat").read_text().split()[13]) > 50,
                       "the loop to be compiled")
            self.coz("attach", "-p", "Grinder.done", "--duration", "3s", self.pid)
            self.jvm.kill()
            self.assertSays(self.said(), "would be left to the interpreter")
            self.assertEqual(self.visits(), {"Grinder.done": 0})
            self.profile.unlink()


class InGdb(WithJava):
    def test_a_line_counts_and_signals_pass(self):
        out = self.gdb(f"""coz progress {shop('paid')}
                           coz run 2s
                           coz delete
                           coz progress -name taxed com.acme.Shop.tax
                           coz run 2s
                           coz info""", *self.command("Shop", "busy"))
        self.assertRegex(out, r"taxed.* bytecode.* [1-9][\d,]* visits")
        self.assertGreater(self.visits()[shop("paid")], 0)
        self.assertNotIn("received signal", out)
        self.assertNotIn("pending, in case", out)

    def test_a_dotted_name_leaves_a_native_programs_signals_alone(self):
        out = self.gdb("coz progress Widget.draw\ncoz run 100ms\ninfo signals SIGSEGV",
                       "/bin/sh", "-c", "while :; do :; done")
        self.assertRegex(out, r"SIGSEGV\s+Yes")

    def test_attached(self):
        self.serve(*self.command("Shop", "busy"))
        out = self.batch("-p", self.pid, "-ex", "coz progress Shop.checkout", "-ex", "coz run 2s")
        self.assertGreater(self.visits()["Shop.checkout"], 0, out)
        wait_until(lambda: not self.has_agent_thread(), "the agent's thread to end")
        self.assertIsNone(self.jvm.poll())


for_each_gdb(InGdb, globals())


class OtherJits(Case):
    def functions(self, *arguments):
        self.coz("prof", build("generates.c"), *arguments)
        rows = json.loads(self.coz("prof", "-f", "--json").stdout)["rows"]
        return [row["function"] for row in rows]

    def test_a_perf_map_names_the_code(self):
        self.assertEqual(self.functions("map")[0], "JS:*count down.js:3")
        self.assertNotIn("unknown-code", self.warnings())

    def test_without_one_it_is_unknown(self):
        self.assertEqual(self.functions()[0], "[unknown code]")
        self.assertIn("unknown-code", self.warnings())
