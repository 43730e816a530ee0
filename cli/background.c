#include "cli/background.h"

#include "lib/base/memory.h"
#include "lib/base/text.h"

#include <fcntl.h>
#include <sys/stat.h>

static struct {
	FILE *news; /* to the process that waits */
	const char *profile;
	char *log; /* NULL if the command's output stays where it was */
} background;

/* Whoever reads a pipe would wait until the command ends. */
static bool is_awaited(int file)
{
	struct stat status;

	return fstat(file, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

static struct error *let_go_of_descriptors(void)
{
	AUTO_CLOSE const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

	if (isatty(STDIN_FILENO) || is_awaited(STDIN_FILENO))
		dup2(nothing, STDIN_FILENO);
	if (!is_awaited(STDOUT_FILENO) && !is_awaited(STDERR_FILENO))
		return NULL;
	background.log = text_format("%s.log", background.profile);

	AUTO_CLOSE const int log =
		open(background.log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666);

	if (log < 0)
		return error_advise(
			error_from_errno("cannot write the command's output to %s", background.log),
			"Choose another profile with -o.");
	for (int file = STDOUT_FILENO; file <= STDERR_FILENO; file++)
		if (is_awaited(file))
			dup2(log, file);
	return NULL;
}

/* The news is an exit status in one byte, and then text. */
_Noreturn static void pass_news_on(int channel)
{
	FILE *in = must_exist(fdopen(channel, "r"));
	const int status = fgetc(in);

	for (int byte; (byte = fgetc(in)) != EOF;)
		fputc(byte, stderr);
	exit(status == EOF ?
		     error_exit_status(error_new("the profiler ended before the command started")) :
		     status);
}

struct error *background_enter(const char *profile)
{
	int ends[2];
	const pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;

	if (pid < 0)
		return error_from_errno("cannot start a process");
	close(ends[pid > 0]);
	if (pid > 0)
		pass_news_on(ends[0]);
	setsid();
	background.news = must_exist(fdopen(ends[1], "w"));
	background.profile = profile;
	return let_go_of_descriptors();
}

void background_started(pid_t command)
{
	AUTO_FREE char *output = background.log ?
					 text_format(" Its output goes to %s.", background.log) :
					 copy_string("");
	AUTO_FREE char *text = text_format("coz: profiling process %d into %s.%s", command,
					   background.profile, output);

	fputc(0, background.news);
	text_print(background.news, text);
	fputs("\n  `coz prof` shows the profile so far.\n", background.news);
	fclose(background.news);
	background.news = NULL;
}

void background_fail(struct error *error)
{
	if (!background.news)
		return;
	fputc((int)error->status, background.news);
	error_print(error, background.news);
	fclose(background.news);
	_exit((int)error->status);
}
