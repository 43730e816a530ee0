#include "lib/linux/maps.h"

#include "lib/base/system.h"
#include "lib/base/table.h"
#include "lib/base/text.h"

mapping_list maps_parse(const char *text)
{
	AUTO_FREE char *copy = copy_string(text);
	mapping_list maps = { 0 };

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		char *at;
		const uint64_t begin = strtoull(line, &at, 16);
		const uint64_t end = *at ? strtoull(at + 1, &at, 16) : 0;
		const char *path = at + strcspn(at, "/["), *executable = strstr(at, "xp ");

		/* A newer GDB pads the last column too. */
		for (char *last = strchr(at, '\0'); last > path && last[-1] == ' ';)
			*--last = '\0';
		if (begin < end)
			PUSH(&maps, (struct mapping){ { begin, end },
						      name_of(path),
						      executable && executable < path });
	}
	SORT(&maps, compare_addresses);
	return maps;
}

mapping_list maps_of(pid_t pid)
{
	AUTO_FREE char *text = read_small_file("/proc/%d/maps", pid);

	return maps_parse(text ?: "");
}

const struct mapping *maps_at(const mapping_list *maps, uint64_t address)
{
	static const struct mapping gap = { .path = "" };

	return FIND_HOLDER(maps, address) ?: &gap;
}

bool path_is_libc(const char *path)
{
	return starts_with(path_base(path), "libc.so.6") || starts_with(path_base(path), "libc-2.");
}

bool path_is_loader(const char *path)
{
	return starts_with(path_base(path), "ld-linux") || starts_with(path_base(path), "ld-2.");
}

const struct mapping *maps_find(const mapping_list *maps, bool (*fits)(const char *path),
				bool wants_code)
{
	EACH (mapping, maps)
		if (fits(mapping->path) && (mapping->is_code || !wants_code))
			return mapping;
	return NULL;
}
