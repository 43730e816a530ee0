#include "lib/code/classes.h"

#include "lib/base/archive.h"
#include "lib/base/system.h"
#include "lib/base/text.h"
#include "lib/code/inlined_lines.h"

#include <fcntl.h>
#include <fts.h>
#include <sys/param.h>
#include <sys/stat.h>

#define LINES (UINT64_C(1) << COZ_LINE_BITS)

struct method {
	uint64_t address;
	struct function function;
	bool is_spin;
	inlined_lines inlined;
};

static const char *text_at(const struct coz_shared *shared, size_t at)
{
	return name_in_untrusted(shared->method_text, COZ_METHOD_BYTES, at);
}

const char *method_name(const struct coz_shared *shared, uint32_t index, const char **source)
{
	const size_t at = index < COZ_MAX_METHODS ? shared->methods[index].text : 0;
	const char *name = at ? text_at(shared, at) : NULL;

	*source = name ? text_at(shared, at + strlen(name) + 1) : NULL;
	return name;
}

/* A `!` leads into a jar. The caller frees it. */
static char *path_on_disk(const struct code_file *file)
{
	return text_format("%s%.*s", file->root, (int)strcspn(file->path, "!"), file->path);
}

static inlined_lines read_inlined_lines(struct code_file *file, const char *method)
{
	enum { LARGEST_CLASS = 4 << 20 };
	const int class_size = (int)((strrchr(method, '.') ?: method) - method);
	AUTO_FREE char *classes = path_on_disk(file),
		       *path = text_format("%.*s.class", class_size, method);

	for (int i = 0; i < class_size; i++)
		path[i] = path[i] == '.' ? '/' : path[i];
	if ((file->archive = file->archive ?: archive_open(classes))) {
		const struct archived_file class = archive_read(file->archive, path, LARGEST_CLASS);
		AUTO_FREE char *bytes = class.bytes;

		return inlined_lines_read(bytes ?: "", class.size);
	}

	AUTO_FREE char *whole = text_format("%s/%s", classes, path),
		       *bytes = allocate(LARGEST_CLASS + 1, 1);
	AUTO_FCLOSE FILE *in = is_regular_file(whole) ? fopen(whole, "re") : NULL;

	return inlined_lines_read(bytes, in ? fread(bytes, 1, LARGEST_CLASS, in) : 0);
}

static const struct method *method_at(struct code_file *file, uint64_t address)
{
	const uint32_t index = address / LINES;
	struct method *method = table_get(&file->methods, index, 0);
	const char *source, *name = method ? NULL : method_name(file->shared, index, &source);

	if (!name)
		return method;

	const inlined_lines inlined =
		ends_with(source, ".kt") ? read_inlined_lines(file, name) : (inlined_lines){ 0 };
	const int line =
		(int)inlined_lines_resolve(&inlined, file->shared->methods[index].first_line);

	method = table_ensure(&file->methods, index, 0, sizeof *method);
	*method = (struct method){ index * LINES,
				   { name, line ? source : NULL, line },
				   file->shared->methods[index].is_spin,
				   inlined };
	return method;
}

static size_t frames_at(struct code_file *file, uint64_t address,
			struct source_frame frames[static MOST_INLINED_FRAMES])
{
	const struct method *method = method_at(file, address);

	if (!method || !method->function.file)
		return 0;
	frames[0] = (struct source_frame){
		method->function.file,
		(int)inlined_lines_resolve(&method->inlined, address % LINES), method->function
	};
	return 1;
}

static const char *symbol_at(struct code_file *file, uint64_t address)
{
	const struct method *method = method_at(file, address);

	return method ? method->function.name : NULL;
}

static bool stands_without_lines(struct code_file *file)
{
	(void)file;
	return true;
}

static void add_lines(const struct method *method, uint64_t first, uint64_t count, span_list *spans)
{
	if (first + count <= LINES)
		PUSH(spans,
		     (struct span){ method->address + first, method->address + first + count });
}

static void add_spans(struct code_file *file, enum subject_kind kind,
		      const struct source_frame *frame, span_list *spans)
{
	EACH_VALUE (const struct method, method, &file->methods) {
		if (kind == SUBJECT_FUNCTION && method->function.name == frame->function.name &&
		    method->function.line == frame->function.line)
			add_lines(method, 0, LINES, spans);
		if (kind != SUBJECT_LINE || method->function.file != frame->file)
			continue;
		add_lines(method, frame->line, 1, spans);
		EACH (range, &method->inlined)
			if (range->caller == (uint32_t)frame->line)
				add_lines(method, range->first, range->size, spans);
	}
}

static bool is_spin(struct code_file *file, uint64_t address)
{
	const struct method *method = method_at(file, address);

	return method && method->is_spin;
}

/* A jar ends with a list of its files and their checksums. */
static uint64_t digest_of_file(const char *path, off_t size)
{
	enum { ENOUGH = 1 << 20 };
	AUTO_CLOSE const int in = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	AUTO_FREE char *tail = allocate(ENOUGH, 1);
	const ssize_t got = pread(in, tail, ENOUGH, MAX(size - ENOUGH, 0));

	return got > 0 ? digest_of(hash_data(tail, got)) : 0;
}

/* The class path may be someone's home, so there is a limit. */
static uint64_t digest_of_folder(char *path)
{
	enum { MOST_ENTRIES = 20000 };
	FTS *tree = fts_open((char *[]){ path, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_COMFOLLOW,
			     NULL);
	uint64_t sum = 0;
	const FTSENT *entry;

	for (int count = 0; tree && count < MOST_ENTRIES && (entry = fts_read(tree)); count++)
		if (entry->fts_info == FTS_F && ends_with(entry->fts_name, ".class"))
			sum += hash_word(hash_word(hash_data(entry->fts_name, entry->fts_namelen),
						   entry->fts_statp->st_size),
					 entry->fts_statp->st_mtime);
	if (tree)
		fts_close(tree);
	return digest_of(sum);
}

static uint64_t digest(struct code_file *file)
{
	AUTO_FREE char *path = path_on_disk(file);
	struct stat status;

	if (file->path[0] != '/' || stat(path, &status) != 0)
		return 0;
	return S_ISDIR(status.st_mode) ? digest_of_folder(path) :
	       S_ISREG(status.st_mode) ? digest_of_file(path, status.st_size) :
					 0;
}

static struct error *check_lines(struct code_file *file)
{
	EACH_VALUE (const struct method, method, &file->methods)
		if (method->function.file)
			return NULL;
	return file->methods.count ?
		       error_advise(
			       error_new(
				       "the classes of %s have no line tables, so they are profiled by method",
				       file->path),
			       "Compile them without -g:none, and do not strip them.") :
		       NULL;
}

static void free_method(void *value)
{
	struct method *method = value;

	CLEAR(&method->inlined);
	free(method);
}

static void close_file(struct code_file *file)
{
	table_clear(&file->methods, free_method);
	archive_close(file->archive);
}

const struct code_source classes_source = {
	frames_at, symbol_at, stands_without_lines, add_spans,
	is_spin,   digest,    check_lines,	    close_file
};
