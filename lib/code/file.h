/* A file of code, and what each source of code has to tell of its files. */
#ifndef COZ_CODE_FILE_H
#define COZ_CODE_FILE_H

#include "lib/arch/code_map.h"
#include "lib/base/table.h"
#include "lib/profile/subject.h"

struct code_file {
	const struct code_source *source;
	uint32_t number;
	const char *path, *build_id;
	bool is_executable;
	bool is_bare; /* see coz_module */
	bool has_guides;
	bool is_system;	  /* a library of the distribution's, or ours */
	bool is_jdk;	  /* it is the JDK's classes, its launcher or a library of its own */
	bool is_wanted;	  /* its debug info is worth a download */
	const char *root; /* under which the path holds, or "" */
	pid_t attached;	  /* a process that may be running it, or 0 */
	const char *home; /* see scope.c */
	/* These four are an ELF file's. */
	bool was_opened;
	struct module *module;
	struct layout *layout;
	struct code_map *map;
	/* These three are for classes. */
	const struct coz_shared *shared;
	struct table methods;
	struct zip *archive;
	/* And these two for a perf map. */
	name_list names;
	struct table index;
	VECTOR(struct spot *) spots; /* of points */
	uint64_t cpu_outside;	     /* in samples that ended here with no frame in scope */
	uint64_t cpu;		     /* in samples whose innermost frame is here */
};

/* An address is a place's, so its meaning is the source's own. Strings are names. A source whose
 * files are never in scope needs only `symbol_at` and `close`. */
struct code_source {
	/* Innermost first. Returns 0 if it knows no more than the symbol. */
	size_t (*frames_at)(struct code_file *file, uint64_t address,
			    struct source_frame frames[static MOST_INLINED_FRAMES]);
	/* The function that holds the address, or NULL. */
	const char *(*symbol_at)(struct code_file *file, uint64_t address);
	/* Whether code that has no line is a subject itself, and not just part of its caller. */
	bool (*stands_without_lines)(struct code_file *file);
	/* Adds the addresses of a line or a function that it has told of. */
	void (*add_spans)(struct code_file *file, enum subject_kind kind,
			  const struct source_frame *frame, span_list *spans);
	bool (*is_spin)(struct code_file *file, uint64_t address);
	/* Tells builds apart that have no build id; 0 if it cannot. */
	uint64_t (*digest)(struct code_file *file);
	/* Why it has no lines, or NULL. */
	struct error *(*check_lines)(struct code_file *file);
	void (*close)(struct code_file *file);
};

#endif
