/* Go programs, which carry their own tables of functions, lines and inlining, stripped or not. */
#ifndef COZ_GO_H
#define COZ_GO_H

#include "lib/symbols/module.h"

/* Added to the name of a function that the compiler has made to pass a call on. */
#define GO_WRAPPER ".wrapper"

/* Of any version. */
bool module_is_go(struct module *module);
/* Fails if we cannot read that version's tables. `label` names the program. */
MUST_CHECK struct error *go_check(struct module *module, const char *label);
/* As "go1.26.3". */
const char *go_version_text(struct module *module);
/* Empty unless it has tables that we can read. */
struct span go_code(struct module *module);
/* Whether it is the `go` command, which builds and starts other programs. */
bool go_is_tool(struct module *module);

enum go_function_kind { NOT_GO, GO_COMPILED, GO_ASSEMBLED };

enum go_function_kind go_kind_at(struct module *module, uint64_t address);
/* Whether a goroutine may have been preempted there, and be waiting to go on. */
bool go_may_rest_at(struct module *module, uint64_t address);
/* The entry of the function of that name, or 0. */
uint64_t go_function_named(struct module *module, const char *name);

/* The size of a function's frame from that address on. */
struct go_frame_row {
	uint64_t address;
	uint32_t size;
	const char *function; /* NULL but in its first row; it lives as long as the module */
};

typedef VECTOR(struct go_frame_row) go_frame_list;

go_frame_list go_frames(struct module *module);
/* Whether the saved frame pointers may be wrong once a stack has moved. */
bool go_spoils_frames(struct module *module);

bool is_go_source(const char *path);
/* Whether the function is in the program's main module. */
bool go_function_is_own(struct module *module, const char *name);
/* Whether `typed` names it: the package's path, and the star of a receiver, may be left out. */
bool go_name_matches(const char *name, const char *typed);

#endif
