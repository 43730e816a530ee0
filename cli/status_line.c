#include "cli/status_line.h"

#include "lib/base/clock.h"
#include "lib/report/terminal.h"

/* A job in the background keeps quiet. Under GDB the terminal is not ours to ask. */
static bool may_draw(void)
{
	const char *kind = getenv("TERM");
	const pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return isatty(STDERR_FILENO) && kind && strcmp(kind, "dumb") != 0 &&
	       (foreground < 0 || foreground == getpgrp());
}

void status_line_update(struct status_line *line, const struct controller *controller)
{
	const uint64_t now = clock_now();

	if (!line->is_wanted || now < line->next || now - controller->experiments.began < SECOND)
		return;
	line->next = now + SECOND / 2;
	if (!may_draw())
		return;

	AUTO_FREE char *status = controller_status(controller);
	struct text text = { 0 };

	text_print_clipped(text_stream(&text), status, terminal_for(stderr).width - 1);

	AUTO_FREE char *clipped = text_finish(&text);

	/* The cursor goes back, so that the program's next line overwrites ours. */
	fprintf(stderr, "\r%s\033[K\r", clipped);
	line->is_shown = true;
}

void status_line_erase(struct status_line *line)
{
	if (line->is_shown)
		fputs("\r\033[K", stderr);
	line->is_shown = false;
}
