#include "lib/linux/family.h"

#include "lib/base/text.h"

#include <sys/prctl.h>

static pid_list disowned;
static bool has_inherited;

static pid_t *find_disowned(pid_t pid)
{
	EACH (other, &disowned)
		if (*other == pid)
			return other;
	return NULL;
}

void family_begin(void)
{
	AUTO_FREE pid_list children = own_children();

	EACH (child, &children) {
		if (!find_disowned(*child)) {
			family_disown(*child);
			has_inherited = true;
		}
	}
	prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void family_disown(pid_t helper)
{
	PUSH(&disowned, helper);
}

void family_note_exit(pid_t child)
{
	pid_t *entry = find_disowned(child);

	if (entry)
		*entry = disowned.items[--disowned.count];
}

/* One that has put its title over its environment still has the segment. */
static bool has_mark(pid_t pid, const char *mark)
{
	AUTO_FREE char *path = text_format("/proc/%d/environ", pid);
	AUTO_FREE char *maps = read_small_file("/proc/%d/maps", pid), *variable = NULL;
	AUTO_FCLOSE FILE *in = fopen(path, "re");

	for (size_t capacity = 0; in && getdelim(&variable, &capacity, '\0', in) > 0;)
		if (strstr(variable, mark))
			return true;
	return maps && strstr(maps, "/memfd:coz-shared");
}

pid_list family_children(const char *mark)
{
	AUTO_FREE pid_list all = own_children();
	pid_list children = { 0 };

	EACH (child, &all)
		if (!find_disowned(*child) && (!has_inherited || has_mark(*child, mark)))
			PUSH(&children, *child);
	return children;
}
