#include "gdbext/commands/debuginfod.h"

#include "gdbext/commands/views.h"
#include "gdbext/gdb/script.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *servers(void)
{
	return getenv("DEBUGINFOD_URLS") ?: "";
}

void debuginfod_capture(void)
{
	if (!*servers())
		return;
	capture("show debuginfod enabled");
	capture("show confirm");
}

void debuginfod_ask(const char *enabled, const char *confirming)
{
	/* -batch turns confirmation off. */
	if (!strstr(enabled, "\"ask\"") || !strstr(confirming, " is on"))
		return;
	if (!is_plain_terminal() || !isatty(STDIN_FILENO)) {
		show("To let GDB fetch debug info, type \"set debuginfod enabled on\" and run again.\n");
		return;
	}
	show("GDB can fetch debug info from %s\nEnable debuginfod for this session? (y or [n]) ",
	     servers());
	emit("pipe echo | read answer </dev/tty && case $answer in [yY]*) ;; *) false;; esac");
	emit("if $_shell_exitcode");
	emit("set debuginfod enabled off");
	emit("else");
	emit("set debuginfod enabled on");
	emit("end");
}
