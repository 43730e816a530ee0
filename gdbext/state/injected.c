#include "gdbext/state/injected.h"

#include "gdbext/gdb/hooks.h"

static enum injection way;
static int process;

void note_injection(enum injection injection, int pid, const char *hooks)
{
	way = injection;
	process = pid;
	hook_set(hooks, "hook-detach", way ? "coz-event leaving" : "");
	hook_set(hooks, "hook-quit", way ? "coz-event leaving" : "");
	if (way == INJECTED_BY_CONTROLLER)
		hook_set(hooks, "hookpost-detach", "coz-event left");
}

enum injection injection_of(const struct inferior *inferior)
{
	return inferior->pid && inferior->pid == process ? way : NOT_INJECTED;
}
