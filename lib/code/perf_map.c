#include "lib/code/perf_map.h"

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/linux/proc.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#define TIME_BETWEEN_READS (20 * MILLISECOND)

enum { PAGE_BITS = 14, LARGEST_CODE = 16 << 20, LONGEST_LINE = 1024, MOST_PAGES = 1 << 18 };

struct entry {
	struct span span;
	const char *name;
};

typedef VECTOR(struct entry) entry_list;

/* Anyone can write to /tmp, so the file has to be the process's own, or root's. */
static FILE *open_map(pid_t pid, pid_t own_pid)
{
	AUTO_FREE char *path = text_format("/proc/%d/root/tmp/perf-%d.map", pid, own_pid);
	const int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	struct stat status;

	if (file >= 0 && fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
	    (status.st_uid == 0 || status.st_uid == process_status_field(pid, "Uid")))
		return fdopen(file, "r");
	close_at(&file);
	return NULL;
}

/* START SIZE NAME, in hexadecimal. */
static void add_line(struct perf_map *map, const char *line)
{
	char *rest;
	const uint64_t begin = strtoull(line, &rest, 16), size = strtoull(rest, &rest, 16);

	rest += strspn(rest, " \t");
	if (size - 1 >= LARGEST_CODE || begin + size < begin || strchr("\r\n", *rest) ||
	    map->by_page.count >= MOST_PAGES)
		return;

	const struct entry entry = { { begin, begin + size },
				     name_of_part(rest, strcspn(rest, "\r\n")) };

	for (uint64_t page = begin >> PAGE_BITS; page <= (entry.span.end - 1) >> PAGE_BITS;
	     page++) {
		entry_list *entries = table_ensure(&map->by_page, page, 0, sizeof *entries);

		PUSH(entries, entry);
	}
}

static void read_more(struct perf_map *map)
{
	char line[LONGEST_LINE];

	clearerr(map->in);
	for (long start = ftell(map->in); fgets(line, sizeof line, map->in);
	     start = ftell(map->in)) {
		for (int next = strchr(line, '\n') ? '\n' : 0; next != '\n';) {
			/* The rest of it has yet to be written. */
			if ((next = getc(map->in)) == EOF) {
				fseek(map->in, start, SEEK_SET);
				return;
			}
		}
		add_line(map, line);
	}
}

/* Code that is freed makes way for other code, so the last entry holds. */
static const char *look_up(const struct perf_map *map, uint64_t address)
{
	const entry_list *entries = table_get(&map->by_page, address >> PAGE_BITS, 0);

	for (size_t i = entries ? entries->count : 0; i--;)
		if (entries->items[i].span.begin <= address && address < entries->items[i].span.end)
			return entries->items[i].name;
	return NULL;
}

const char *perf_map_find(struct perf_map *map, pid_t pid, pid_t own_pid, uint64_t address)
{
	if (clock_now() >= map->next_read) {
		map->in = map->in ?: open_map(pid, own_pid);
		if (map->in)
			read_more(map);
		map->next_read = clock_now() + TIME_BETWEEN_READS;
	}
	return look_up(map, address);
}

void perf_map_clear(struct perf_map *map)
{
	fclose_at(&map->in);
	table_clear(&map->by_page, free_vector);
}

uint64_t perf_map_address(struct code_file *file, const char *name)
{
	size_t *number = table_ensure(&file->index, KEY(name), 0, sizeof *number);

	if (*number == 0) {
		PUSH(&file->names, name);
		*number = file->names.count;
	}
	return *number - 1;
}

static const char *symbol_at(struct code_file *file, uint64_t address)
{
	return address < file->names.count ? file->names.items[address] : NULL;
}

static void close_file(struct code_file *file)
{
	CLEAR(&file->names);
	table_clear(&file->index, free);
}

const struct code_source perf_map_source = { .symbol_at = symbol_at, .close = close_file };
