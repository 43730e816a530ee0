/* Helps GDB to put the bare runtime into a process, which only GDB can trace then. */
#include "cli/serve/server.h"

#include "lib/attach/bare_file.h"
#include "lib/attach/target.h"
#include "lib/symbols/program.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/mman.h>

static bool is_vdso(const char *path)
{
	return strcmp(path, "[vdso]") == 0;
}

/* Ours is the same code. In no function of Go's, a thread is safe from being preempted. */
static uint64_t find_system_call(const mapping_list *maps)
{
	const struct mapping *its = maps_find(maps, is_vdso, true);
	const char *own = (const char *)getauxval(AT_SYSINFO_EHDR);
	const char *found = its && own ? memmem(own, its->span.end - its->span.begin,
						COZ_SYSTEM_CALL, sizeof COZ_SYSTEM_CALL - 1) :
					 NULL;

	return found ? its->span.begin + (found - own) : 0;
}

struct residence {
	const struct bare_file *file;
	uint64_t base;
};

static struct error *find_resident(struct target *target, void *context)
{
	struct residence *residence = context;

	residence->base = bare_file_find(residence->file, &target->maps, target->memory);
	return NULL;
}

/* The orders follow the runtime there. */
static struct error *offer_file(struct server *server, const struct bare_file *file,
				const struct coz_bare_orders *orders)
{
	static int offered = -1;

	close_at(&offered);
	offered = memfd_create(COZ_BARE_FILE, MFD_CLOEXEC);
	if (write(offered, file->bytes, file->stored) != (ssize_t)file->stored ||
	    write(offered, orders, sizeof *orders) != sizeof *orders)
		return error_from_errno("cannot make a file in memory");
	add_data(&server->data, "/proc/%d/fd/%d", getpid(), offered);
	return NULL;
}

/* PID FRESH, the second of which is not empty if it has yet to run. Gives a file, and the numbers
 * that gdbext/commands/detour.c lists. */
struct error *plan_detour(struct server *server, char *const *words, size_t count)
{
	AUTO(bare_file_clear) struct bare_file file = { 0 };
	const pid_t pid = pid_in(words[0]);
	AUTO_FREE mapping_list maps = maps_of(pid);
	struct coz_bare_orders orders =
		bare_orders(session_processes(server->session)->segment, pid, program_host_of(pid));
	struct residence residence = { .file = &file };
	const char *unused;

	(void)count;
	orders.is_attached = !*words[1];
	TRY(session_reach(server->session, pid, &unused));
	TRY(bare_file_read(&file));
	if (!find_system_call(&maps))
		return error_advise(
			error_new("process %d has no vDSO, which GDB needs to load coz's runtime",
				  pid),
			"Use `coz run` or `coz attach` in the shell.");
	error_free(target_visit(pid, find_resident, &residence));
	TRY(offer_file(server, &file, &orders));

	const uint64_t numbers[] = { orders.executable,
				     find_system_call(&maps),
				     find_system_call(&maps) + sizeof COZ_SYSTEM_CALL - 1,
				     residence.base,
				     file.size,
				     file.code_size,
				     file.stored,
				     file.orders,
				     file.detour,
				     file.detour_end };

	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		add_data(&server->data, "0x%" PRIx64, numbers[i]);
	return NULL;
}
