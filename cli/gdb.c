/* coz gdb */
#include "cli/commands.h"

#include "lib/base/memory.h"
#include "lib/base/system.h"
#include "lib/base/text.h"
#include "runtime/abi.h"

#include <sys/stat.h>

static const char help[] = "Usage: coz gdb [GDB ARGUMENTS]\n\n"
			   "Starts GDB ($COZ_GDB, else gdb) with the coz commands loaded:\n\n"
			   "  $ coz gdb --args ./server 8080\n"
			   "  (gdb) break reply.c:88\n"
			   "  (gdb) coz progress\n"
			   "  (gdb) coz run 20s\n\n"
			   "`help coz` in GDB lists the commands, and coz-gdb(7) explains them.\n";

/* The plug-in does the rest, in the script that it leaves on its descriptor. */
static struct error *loading_commands(char *lines[static 2])
{
	AUTO_FREE char *plugin = NULL;

	TRY(find_own_library("libcoz-gdb.so", &plugin));
	if (strchr(plugin, '\n'))
		return error_advise(error_new("GDB cannot load a path with a line break in it"),
				    "Install coz somewhere else.");
	lines[0] = text_format("jit-reader-load %s", plugin);
	lines[1] = text_format("source /proc/self/fd/%d", COZ_GDB_SCRIPT_DESCRIPTOR);
	return NULL;
}

/* For coz.gdb, which cannot tell GDB where it was installed: all that GDB learns
 * from a shell is a status. So the commands go in a private folder, and the
 * status is its number. */
static int stage_script(char *const lines[static 2])
{
	enum { FIRST = 130, LAST = 254 };

	for (int number = FIRST; number <= LAST; number++) {
		AUTO_FREE char *folder = text_format("/tmp/coz-gdb.%d", number);
		AUTO_FREE char *path = text_format("%s/load.gdb", folder);

		if (mkdir(folder, 0700) != 0)
			continue;

		AUTO_FCLOSE FILE *out = fopen(path, "wxe");

		if (out &&
		    fprintf(out, "pipe echo | rm -r %s\nif $_isvoid($_coz_again)\n%s\n%s\nend\n",
			    folder, lines[0], lines[1]) > 0 &&
		    fflush(out) == 0)
			return number;
		unlink(path);
		rmdir(folder);
	}
	return error_exit_status(error_advise(error_from_errno("cannot make a folder in /tmp"),
					      "Start GDB with `coz gdb` instead."));
}

static struct error *start_gdb(char *const lines[static 2], int argc, char **argv)
{
	AUTO_FREE char *path = NULL;
	AUTO_FREE VECTOR(char *) words = { 0 };
	char before_program[] = "-iex";

	TRY(find_gdb(&path));
	PUSH(&words, path);
	for (int i = 0; i < 2; i++) {
		PUSH(&words, before_program);
		PUSH(&words, lines[i]);
	}
	for (int i = 1; i <= argc; i++)
		PUSH(&words, argv[i]);
	execv(path, words.items);
	return error_with_status(error_from_errno("cannot run %s", path), STATUS_CANNOT_RUN);
}

int command_gdb(int argc, char **argv)
{
	char *lines[2] = { NULL, NULL };

	if (argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)) {
		fputs(help, stdout);
		return finish_output();
	}

	struct error *error = loading_commands(lines);
	const bool stages = argc == 2 && strcmp(argv[1], "--stage-script") == 0;
	const int status = !error && stages ?
				   stage_script(lines) :
				   error_exit_status(error ?: start_gdb(lines, argc, argv));

	free(lines[0]);
	free(lines[1]);
	return status;
}
