#include "lib/report/source.h"

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

enum { LARGEST_SOURCE = 64 << 20 };

const char *location_file(const char *location, int *line)
{
	const char *colon = strrchr(location, ':');
	char *end = NULL;
	const long number = colon ? strtol(colon + 1, &end, 10) : 0;

	*line = number > 0 && number <= INT_MAX && !*end ? (int)number : 0;
	return *line ? name_of_part(location, colon - location) : name_of(location);
}

static bool load(struct source_file *source, const char *path)
{
	struct stat status;

	/* The profile names the file, and opening a device can have effects. */
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > LARGEST_SOURCE)
		return false;

	AUTO_FCLOSE FILE *in = fopen(path, "re");

	if (!in)
		return false;
	source->path = name_of(path);
	source->text = allocate(status.st_size + 1, 1);

	char *const end = source->text + fread(source->text, 1, status.st_size, in);

	for (char *line = source->text; line < end;) {
		char *stop = memchr(line, '\n', end - line) ?: end;

		*stop = '\0';
		if (stop > line && stop[-1] == '\r')
			stop[-1] = '\0';
		PUSH(&source->lines, line);
		line = stop + 1;
	}
	return true;
}

const struct source_file *sources_file(struct sources *sources, const char *path)
{
	struct source_file *source = table_get(&sources->files, KEY(name_of(path)), 0);

	if (source)
		return source;
	source = NEW(struct source_file);
	table_put(&sources->files, KEY(name_of(path)), 0, source);
	while (!load(source, path) && (path = strchr(path, '/')))
		path++;
	return source;
}

const char *sources_line(struct sources *sources, const char *location)
{
	int line;
	const char *path = location_file(location, &line);
	const struct source_file *source = line ? sources_file(sources, path) : NULL;

	if (!source || (size_t)line > source->lines.count)
		return NULL;

	const char *text = source->lines.items[line - 1];

	return text + strspn(text, " \t");
}

static void free_source(void *value)
{
	struct source_file *source = value;

	CLEAR(&source->lines);
	free(source->text);
	free(source);
}

void sources_clear(struct sources *sources)
{
	table_clear(&sources->files, free_source);
}
