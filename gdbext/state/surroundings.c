#include "gdbext/state/surroundings.h"

#include "gdbext/gdb/script.h"
#include "gdbext/state/helper.h"
#include "gdbext/state/started.h"

#include <string.h>

void look_around(const char *step, const char *plan)
{
	continue_with(step);
	capture_surroundings(plan);
}

void capture_surroundings(const char *plan)
{
	pass_on(plan);
	capture_inferior();
	capture_breakpoints();
	capture("with print frame-info short-location -- info threads");
}

bool has_running_threads(const struct words *input)
{
	return strstr(word_at(input, THREADS), " (running)\n");
}

struct words request_about(const char *name, const struct words *input)
{
	struct words request = request_for(name);

	words_add(&request, scratch_format("%d", read_inferior(word_at(input, INFERIOR)).pid));
	words_add(&request, has_running_threads(input) ? "running" : "stopped");
	return request;
}

struct words request_last_results(void)
{
	struct words request = request_for("end");

	words_add(&request, "0");
	words_add(&request, "stopped");
	return request;
}

const char *slowing_remark(const char *breakpoints)
{
	const int number = find_passing_breakpoint(breakpoints);

	return number ?
		       scratch_format(
			       "GDB stops the program at each pass of breakpoint %d, only to let it go on. That is slow, and can turn the ranking over.\n"
			       "Disable it while you profile.",
			       number) :
		       NULL;
}

void record_slowing_breakpoint(const struct words *input)
{
	const char *remark = slowing_remark(word_at(input, BREAKPOINTS));

	if (remark && controller_is_running())
		controller_tell(is_started() ? "slowed-earlier" : "slowed", remark);
}
