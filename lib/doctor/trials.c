#include "lib/doctor/trials.h"

#include "lib/attach/target.h"
#include "lib/base/clock.h"
#include "lib/linux/launch.h"
#include "lib/linux/perf.h"
#include "lib/linux/quota.h"
#include "lib/session/session.h"
#include "lib/symbols/downloads.h"
#include "lib/symbols/go.h"
#include "lib/symbols/languages.h"
#include "lib/symbols/program.h"
#include "runtime/abi.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>

enum { OLDEST_GDB = 13, NEWEST_GDB = 18 };

/* The command's output, or NULL. */
static char *output_of(const char *const *words, int *status)
{
	int ends[2];
	char *text = NULL;
	size_t capacity = 0;

	*status = -1;
	if (pipe2(ends, O_CLOEXEC) != 0)
		return NULL;

	const pid_t pid = fork();

	if (pid == 0) {
		alarm(30);
		if (dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0 &&
		    dup2(ends[1], STDOUT_FILENO) >= 0 && dup2(ends[1], STDERR_FILENO) >= 0)
			execvp(words[0], (char *const *)words);
		_exit(STATUS_NOT_FOUND);
	}
	close(ends[1]);

	AUTO_FCLOSE FILE *in = must_exist(fdopen(ends[0], "r"));
	const bool has_text = getdelim(&text, &capacity, '\0', in) > 0;

	waitpid(pid, status, 0);
	if (has_text)
		return text;
	free(text);
	return NULL;
}

struct error *try_runtime(const char *program, char **finding)
{
	struct session *session;
	char path[] = "/bin/sh", option[] = "-c", nothing[] = ":";
	pid_t pid;

	(void)program;
	TRY(session_create(false, NULL, &session));
	session_catch_signals(session, (const int[]){ 0 }, NULL);

	struct error *error =
		session_launch(session, path, (char *[]){ path, option, nothing, NULL }, &pid);

	if (!error)
		waitpid(pid, NULL, 0);
	processes_update(session_processes(session));
	if (!error && session_processes(session)->seen == 0)
		error = error_advise(
			error_new("%s does not load, or cannot reach the controller",
				  session_processes(session)->segment->preload),
			"It must be readable, on a mount without noexec, and of this version of coz.");
	if (!error)
		*finding = text_format("%s loads", session_processes(session)->segment->preload);
	session_destroy(session);
	return error;
}

/* Works until a sample comes, for a second of CPU time at most. */
static bool sample_comes(void)
{
	sigset_t ours;

	sigemptyset(&ours);
	sigaddset(&ours, COZ_SIGNAL);
	for (const clock_t give_up = clock() + CLOCKS_PER_SEC; clock() < give_up;) {
		for (volatile int i = 0; i < 100000; i++)
			continue;
		if (sigtimedwait(&ours, NULL, &(struct timespec){ 0 }) == COZ_SIGNAL)
			return true;
	}
	return false;
}

static void hold_samples(int how)
{
	sigset_t ours;

	sigemptyset(&ours);
	sigaddset(&ours, COZ_SIGNAL);
	sigprocmask(how, &ours, NULL);
}

struct error *try_perf_sampler(const char *program, char **finding)
{
	struct error *error = perf_check_sampler();

	(void)program;
	if (error)
		return error_advise(error,
				    "coz samples with CPU timers instead, which are coarser.");
	hold_samples(SIG_BLOCK);

	AUTO_CLOSE const int marker = perf_reserve_marker();
	const int event = perf_open_sampler(gettid(), MILLISECOND, marker, COZ_SIGNAL);
	const bool works = event >= 0 && sample_comes();

	close_at(&event);
	hold_samples(SIG_UNBLOCK);
	if (!works)
		return error_advise(error_new("a perf event opens, but sends no samples"),
				    "Use --sampler timer.");
	*finding = copy_string("samples arrive");
	return NULL;
}

struct error *try_timer_sampler(const char *program, char **finding)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = COZ_SIGNAL };
	const struct itimerspec soon = { .it_value.tv_nsec = MILLISECOND };
	timer_t timer;

	(void)program;
	if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
		return error_advise(error_from_errno("cannot make a CPU timer"),
				    "Raise `ulimit -i`, or allow timer_create in the sandbox.");
	hold_samples(SIG_BLOCK);

	const bool works = timer_settime(timer, 0, &soon, NULL) == 0 && sample_comes();

	timer_delete(timer);
	hold_samples(SIG_UNBLOCK);
	if (!works)
		return error_advise(error_new("a CPU timer never fires"),
				    "Use a kernel or a sandbox that has them.");
	*finding = text_format("samples arrive, at most every %s",
			       duration_format((double)clock_tick()).text);
	return NULL;
}

static __attribute__((noinline)) void watched(void)
{
	__asm__ volatile("");
}

struct error *try_debug_registers(const char *program, char **finding)
{
	void (*volatile const call)(void) = watched;
	AUTO_CLOSE const int event = perf_open_breakpoint(0, (uintptr_t)call, true);
	struct error *error = event < 0 ? perf_explain("set a hardware breakpoint") : NULL;

	(void)program;
	call();
	if (!error && perf_read_count(event) != 1)
		error = error_new("a hardware breakpoint does not count");
	if (error)
		return error_advise(error,
				    "The few points that cannot be patched fall back to a trap.");
	*finding = copy_string("a hardware breakpoint counts");
	return NULL;
}

/* Between siblings, since a parent is often allowed more. */
struct error *try_ptrace(const char *program, char **finding)
{
	const pid_t target = fork();
	int status = 0;

	(void)program;
	if (target == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		_exit(pause());
	}
	if (target < 0)
		return error_from_errno("cannot start a process");

	const pid_t tracer = fork();

	if (tracer == 0)
		_exit(ptrace(PTRACE_SEIZE, target, 0, 0) == 0 ? 0 : errno);
	waitpid(tracer, &status, 0);
	errno = WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;

	struct error *error = status ? target_explain_refusal(target) : NULL;

	kill(target, SIGKILL);
	waitpid(target, NULL, 0);
	if (error)
		return error_advise(error, "`coz run` needs no ptrace.");
	*finding = copy_string("a running process of yours can be attached to");
	return NULL;
}

struct error *try_gdb(const char *program, char **finding)
{
	const char *const words[] = { "/proc/self/exe",
				      "gdb",
				      "-nx",
				      "-batch",
				      "-ex",
				      "printf \"version %d.%d\\n\", $_gdb_major, $_gdb_minor",
				      "-ex",
				      "coz speedup 0",
				      "-ex",
				      "coz info",
				      NULL };
	AUTO_FREE char *path = NULL;
	int status;

	(void)program;
	TRY(find_gdb(&path));

	AUTO_FREE char *output = output_of(words, &status);
	const char *version = output ? strstr(output, "version ") : NULL;
	const long major = version ? strtol(version + strlen("version "), NULL, 10) : 0;

	if (major < OLDEST_GDB && (version || !status))
		return error_advise(
			error_new("%s is older than GDB %d", path, OLDEST_GDB),
			"Install a newer one, or name it in COZ_GDB. `coz run` needs none.");
	if (status || !strstr(output, "fixed-speedup 0"))
		return error_advise(error_new("the coz commands do not work in %s", path),
				    "It said: %.200s", output ?: "nothing");
	*finding = text_format("%s, %.*s, runs the commands%s", path, (int)strcspn(version, "\n"),
			       version,
			       major > NEWEST_GDB ? "; it is newer than any that was tested" : "");
	return NULL;
}

/* As for execvp, any text is one. */
static bool is_script(const char *program)
{
	AUTO_FREE char *text = read_small_file("%s", program);

	return text && *text && !starts_with(text, "\177ELF");
}

static struct error *check_interpreter(const char *script)
{
	AUTO_FREE char *text = read_small_file("%s", script), *path = NULL;
	char *rest;
	const char *name =
		text && starts_with(text, "#!") ? strtok_r(text + 2, " \t\n", &rest) : NULL;
	struct error *error = name ? find_command(name, &path) : NULL;

	return error ? error_advise(error, "The first line of %s names it.", script) : NULL;
}

/* The loader runs none of the program's code for this. */
static struct error *check_libraries(const char *program)
{
	AUTO_FREE char *path = realpath(program, NULL);
	int status;
	AUTO_FREE char *output =
		output_of((const char *[]){ COZ_LOADER, "--list", path, NULL }, &status);
	const char *cause = status && output ? strstr(output, "error while loading") : NULL;

	if (!cause)
		return NULL;
	return error_advise(
		error_new("%s cannot start: %.*s", program, (int)strcspn(cause, "\n"), cause),
		"Install that library, or name its folder in LD_LIBRARY_PATH.");
}

struct error *try_linkage(const char *program, char **finding)
{
	AUTO(module_close_at) struct module *module = NULL;

	TRY(program_check(program));
	if (is_script(program)) {
		TRY(check_interpreter(program));
		*finding = copy_string("a script; the programs that it starts are profiled");
		return NULL;
	}
	TRY(module_open(program, &module));
	if (program_host(program) != COZ_HOST_GLIBC) {
		*finding = text_format("%s%s, for " COZ_ARCHITECTURE
				       "; it needs ptrace, and a point named with -p",
				       module_is_go(module) ? "built with " : "static or on musl",
				       module_is_go(module) ? go_version_text(module) : "");
		return NULL;
	}
	TRY(check_libraries(program));
	*finding = text_format("dynamic, for " COZ_ARCHITECTURE "; %s",
			       module_uses_macros(module) ? "it has coz.h macros" :
							    "name a point with -p");
	return NULL;
}

/* Of the program itself, or of the one that its first line names, also through env. */
static const char *interpreted_language(const char *program)
{
	AUTO_FREE char *text = read_small_file("%s", program), *path = realpath(program, NULL);
	const char *language = language_of_interpreter(path ?: program);
	char *rest = text && starts_with(text, "#!") ? text + 2 : NULL;
	char *line = strsep(&rest, "\n");

	for (const char *word; !language && (word = strsep(&line, " \t"));)
		language = language_of_interpreter(word);
	return language;
}

struct error *try_quota(const char *program, char **finding)
{
	const struct cpu_quota quota = cpu_quota_of(getpid(), &(struct quota_groups){ 0 });

	(void)program;
	if (quota.period && quota.cpus < (double)sysconf(_SC_NPROCESSORS_ONLN))
		return error_advise(
			error_new("the control group allows %.3g CPU%s", quota.cpus,
				  quota.cpus == 1 ? "" : "s"),
			"If the program uses that up, experiments last %s or more, and answers take longer.",
			duration_format((double)quota.period).text);
	*finding = copy_string("none that a program could use up");
	return NULL;
}

struct error *try_debug_info(const char *program, char **finding)
{
	AUTO(module_close_at) struct module *module = NULL;

	if (language_is_java(interpreted_language(program)))
		return try_java(program, finding);
	if (interpreted_language(program))
		return language_advise(error_new("%s runs code that has no lines for coz", program),
				       interpreted_language(program));
	if (is_script(program)) {
		*finding = copy_string("none in a script; check the programs that it starts");
		return NULL;
	}
	TRY(module_open(program, &module));
	module = module_with_download(module);
	module_look_for_trouble(module);
	TRY(program_check_debug_info(module));
	*finding = copy_string("it has source lines");
	return NULL;
}
