/* The files behind the runtime's module numbers. */
#ifndef COZ_CODE_H
#define COZ_CODE_H

#include "lib/control/options.h"
#include "lib/control/segment.h"
#include "lib/x86_64/code_map.h"

struct code_file {
	uint32_t number;
	const char *path, *build_id;
	bool is_executable;
	bool is_system;	  /* a library of the distribution's, or ours */
	bool is_wanted;	  /* its debug info is worth a download */
	const char *root; /* under which the path holds, or "" */
	pid_t attached;	  /* a process that may be running it, or 0 */
	const char *home; /* see scope.c */
	bool was_opened;
	struct module *module;
	struct layout *layout;
	struct code_map *map;
	VECTOR(struct spot *) spots; /* of points */
	uint64_t cpu_outside;	     /* in samples that ended here with no frame in scope */
	uint64_t cpu;		     /* in samples whose innermost frame is here */
};

/* Set the first two and zero the rest. */
struct code {
	const struct segment *segment;
	const struct options *options;
	const char *root; /* of an attached process, if that is not ours */
	pid_t attached;
	struct code_file *by_number[COZ_MAX_MODULES];
	VECTOR(struct code_file *) files;
};

/* Files that are new from now on are looked for under that folder. */
void code_look_under(struct code *code, const char *root);

/* Stands for all code that belongs to no file. */
struct code_file *code_unknown(struct code *code);
/* NULL for a number that means nothing, or nothing yet. */
struct code_file *code_file(struct code *code, uint32_t number);
/* NULL if the file cannot be read, or is no longer the one that was loaded. */
struct module *code_module(struct code_file *file);
/* Likewise. The map then answers for the function at that address. */
const struct code_map *code_map_around(struct code_file *file, uint64_t address);
/* Whether the file can be read, is not the system's, and passes the test. It may be NULL. */
bool code_file_is_own_and(struct code_file *file, bool (*test)(struct module *));
bool code_any_own(struct code *code, bool (*test)(struct module *));
void code_clear(struct code *code);

#endif
