#include "lib/symbols/source.h"

#include "lib/base/system.h"
#include "lib/base/text.h"
#include "lib/symbols/java.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

enum { LARGEST_SOURCE = 64 << 20 };

static void take_text(struct source_file *source, size_t size)
{
	char *const end = source->text + size;

	source->digest = digest_of(hash_data(source->text, size));
	source->size = size;
	if (source->original)
		source->original =
			memcpy(must_exist(realloc(source->original, size + 1)), source->text, size);
	for (char *line = source->text; line < end;) {
		char *stop = memchr(line, '\n', end - line) ?: end;

		*stop = '\0';
		if (stop > line && stop[-1] == '\r')
			stop[-1] = '\0';
		PUSH(&source->lines, line);
		line = stop + 1;
	}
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
	source->modified = modified_time(path);
	source->text = allocate(status.st_size + 1, 1);
	take_text(source, fread(source->text, 1, status.st_size, in));
	return true;
}

static bool load_tail(struct source_file *source, const char *folder, const char *path)
{
	for (const char *tail = path; tail; tail = strchr(tail + 1, '/')) {
		AUTO_FREE char *joined = text_format("%s/%s", folder, tail + (*tail == '/'));

		if (load(source, joined) || !*tail)
			break;
	}
	return source->path;
}

static bool find(struct source_file *source, const char *folder, const char *path)
{
	if ((folder && load_tail(source, folder, path)) || load(source, path))
		return true;
	source->is_guessed =
		load_tail(source, ".", path) && !strchr(source->path + strlen("./"), '/');
	return source->path;
}

static void add_first_places(struct sources *sources)
{
	if (sources->folder)
		java_sources_add(&sources->java, sources->folder);
	java_sources_add(&sources->java, ".");
}

void sources_look_beside(struct sources *sources, const char *classes)
{
	if (sources->folder)
		java_sources_add(&sources->java, sources->folder);
	java_sources_add_beside(&sources->java, classes);
}

static bool unpack(struct source_file *source, const struct sources *sources, const char *path)
{
	EACH (archive, &sources->java.archives) {
		const struct archived_file file = archive_read(archive->zip, path, LARGEST_SOURCE);

		if (!file.bytes)
			continue;

		AUTO_FREE char *whole = text_format("%s!/%s", archive->path, file.name);

		source->path = name_of(whole);
		source->text = file.bytes;
		take_text(source, file.size);
		return true;
	}
	return false;
}

static bool find_java(struct source_file *source, struct sources *sources, const char *path)
{
	add_first_places(sources);
	if (sources->folder && is_regular_file(sources->folder) && unpack(source, sources, path))
		return true;
	EACH (folder, &sources->java.folders) {
		AUTO_FREE char *joined = text_format("%s/%s", *folder, path);

		if (load(source, joined))
			return true;
	}
	if (unpack(source, sources, path))
		return true;
	/* Kotlin and Scala need no folder for a package. */
	EACH (folder, &sources->java.folders)
		if (load_tail(source, *folder, path))
			return source->is_guessed = true;
	return false;
}

/* JCoz names a class, such as com.shop.Cart$Item, and not its file. */
static void find_class(struct source_file *source, struct sources *sources, const char *class)
{
	AUTO_FREE char *name = must_exist(strndup(class, strcspn(class, "$")));

	for (char *dot = name; (dot = strchr(dot, '.'));)
		*dot = '/';

	AUTO_FREE char *path = text_format("%s.java", name);

	find_java(source, sources, path);
}

const struct source_file *sources_file(struct sources *sources, const char *path)
{
	struct source_file *source = table_get(&sources->files, KEY(name_of(path)), 0);

	if (source)
		return source;
	source = NEW(struct source_file);
	source->original = sources->keeps_originals ? allocate(1, 1) : NULL;
	table_put(&sources->files, KEY(name_of(path)), 0, source);

	const char *copy =
		sources->folder ? NULL : table_get(&sources->copies, KEY(name_of(path)), 0);

	if (copy && load(source, copy))
		return source;
	if (is_java_source(path) && path[0] != '/')
		find_java(source, sources, path);
	else if (!find(source, sources->folder, path) && !strchr(path, '/'))
		find_class(source, sources, path);
	return source;
}

/* NULL if the user has no cache. The caller frees it. */
static char *copy_path(const char *path, uint64_t digest)
{
	const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	const bool has_own = cache && *cache;

	return has_own || home ?
		       text_format("%s%s/coz/sources/%012" PRIx64 "/%s", has_own ? cache : home,
				   has_own ? "" : "/.cache", digest, path_base(path)) :
		       NULL;
}

bool sources_use_copy(struct sources *sources, const char *path, uint64_t digest)
{
	AUTO_FREE char *copy = copy_path(path, digest);

	if (!copy || !is_regular_file(copy))
		return false;
	table_set(&sources->copies, KEY(name_of(path)), 0, name_of(copy));
	return true;
}

void sources_save_copy(const char *path, const char *bytes, size_t size)
{
	AUTO_FREE char *copy = copy_path(path, digest_of(hash_data(bytes, size)));

	for (char *slash = copy; slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(copy, 0700);
	}

	AUTO_CLOSE const int file =
		copy ? open(copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;

	if (file >= 0 && !write_fully(file, bytes, size))
		unlink(copy);
}

static void free_source(void *value)
{
	struct source_file *source = value;

	CLEAR(&source->lines);
	free(source->text);
	free(source->original);
	free(source);
}

void sources_clear(struct sources *sources)
{
	table_clear(&sources->files, free_source);
	table_clear(&sources->copies, NULL);
	java_sources_clear(&sources->java);
}

const char *source_line(const struct source_file *source, int line)
{
	return line > 0 && (size_t)line <= source->lines.count ? source->lines.items[line - 1] :
								 NULL;
}

uint32_t source_line_hash(const struct source_file *source, int line)
{
	const char *text = source_line(source, line);
	uint64_t hash = 0;

	if (!text)
		return 0;
	for (; *text; text++)
		if (*text != ' ' && *text != '\t')
			hash = hash_word(hash, (unsigned char)*text);
	return (uint32_t)hash | 1;
}

/* Steps to the last character of a literal or comment that starts at `at`. */
static const char *skip_quoted(const char *at, bool *in_comment)
{
	if (*in_comment || starts_with(at, "/*")) {
		const char *end = strstr(at + (*in_comment ? 0 : 2), "*/");

		*in_comment = !end;
		return end ? end + 1 : at + strlen(at) - 1;
	}
	if (starts_with(at, "//"))
		return at + strlen(at) - 1;
	/* A quote that does not close at once is a lifetime in Rust. */
	if (*at != '"' && !(at[0] == '\'' && at[1] && (at[1] == '\\' || at[2] == '\'')))
		return at;
	for (const char quote = *at; at[1] && *++at != quote;)
		at += *at == '\\' && at[1];
	return at;
}

int source_block_end(const struct source_file *source, int line)
{
	enum { LONGEST_HEAD = 20 };
	bool in_comment = false;
	int depth = 0;
	const char *text;

	for (const int first = line;
	     (text = source_line(source, line)) && (depth || line - first < LONGEST_HEAD); line++) {
		for (const char *at = text; *at; at++) {
			const char character = in_comment ? ' ' : *at;

			at = skip_quoted(at, &in_comment);
			depth += (character == '{') - (character == '}');
			/* Braces in the head, as in `: size{0} {`, are followed by more. */
			if (character == '}' && depth <= 0 && !strchr(at, '{') &&
			    !ends_with(at, ","))
				return line;
		}
	}
	return 0;
}

static bool declares(const char *text, const char *name)
{
	for (const char *at = text; (at = strstr(at, name)); at++)
		if (at > text && isspace((unsigned char)at[-1]) &&
		    strchr("([", at[strlen(name)] ?: ' '))
			return true;
	return false;
}

int source_method_head(const struct source_file *source, const char *method, int line)
{
	enum { FARTHEST = 20 };
	const char *name = simple_name(method);

	/* The first statement may be a call of the method itself, which no block follows. */
	for (int head = line; head > line - FARTHEST && source_line(source, head); head--)
		if (declares(source_line(source, head), name) &&
		    !ends_with(source_line(source, head), ";"))
			return head;
	return line;
}
