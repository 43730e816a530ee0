/* `coz delete` */
#include "gdbext/commands/steps.h"
#include "gdbext/gdb/script.h"
#include "gdbext/state/edits.h"
#include "gdbext/state/helper.h"
#include "gdbext/state/marks.h"
#include "gdbext/state/remote.h"
#include "gdbext/state/surroundings.h"

void start_delete(const struct words *input)
{
	look_around("delete-unpatch", input->items[1]);
}

/* The next run patches the points that are left again. */
static bool unpatch(const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));
	const struct words request = request_about("unpatch", input);
	struct words data = { 0 };

	if (!inferior.pid || (!remote_process(&inferior) && !controller_is_running()))
		return true;
	if (!target_ask(input, &request, &data))
		return false;
	edits_apply(&data, 0, "");
	return true;
}

void step_delete(const struct words *input)
{
	const struct words numbers = words_split(word_at(input, PLAN));

	if (!unpatch(input))
		return;
	marks_prune(word_at(input, BREAKPOINTS));
	if (numbers.count == 0 && !marks_give_back(0))
		show("coz has no breakpoints.\n");
	for (size_t i = 0; i < numbers.count; i++)
		if (!number_of(numbers.items[i]) || !marks_give_back(number_of(numbers.items[i])))
			fail("coz: breakpoint %s is not one of coz's\n  \"coz info\" lists them.\n",
			     numbers.items[i]);
}
