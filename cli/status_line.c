#include "cli/status_line.h"

#include "lib/base/clock.h"
#include "lib/report/terminal.h"

#include <sys/param.h>

/* A job in the background keeps quiet. Under GDB the terminal is not ours to ask. */
static bool may_draw(void)
{
	const char *kind = getenv("TERM");
	const pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return isatty(STDERR_FILENO) && kind && strcmp(kind, "dumb") != 0 &&
	       (foreground < 0 || foreground == getpgrp());
}

void status_line_update(struct status_line *line, struct session *session)
{
	const uint64_t now = clock_now();

	if (!line->is_wanted || now < line->next || session_elapsed(session) < SECOND)
		return;
	line->next = now + SECOND / 2;

	AUTO_FREE char *status = session_status(session);

	if (!session_has_stood_down(session) &&
	    !session_tell_gateway(session, MESSAGE_STATUS, status))
		status_line_draw(line, status);
}

void status_line_draw(struct status_line *line, const char *status)
{
	if (!may_draw())
		return;

	struct text text = { 0 };
	const int width = terminal_for(stderr).width;
	const int used = text_print_clipped(text_stream(&text), status, width - 1);

	AUTO_FREE char *clipped = text_finish(&text);

	/* At the right edge, with the cursor put back, it is out of the program's way. */
	line->column = MIN(line->column ?: width, width - used);
	fprintf(stderr, "\0337\033[%dG\033[K\033[%dG%s\0338", line->column, width - used, clipped);
}

void status_line_erase(struct status_line *line)
{
	if (line->column)
		fprintf(stderr, "\0337\033[%dG\033[K\0338", line->column);
	line->column = 0;
}
