/* What the go_ files of this folder share. Nothing here reads past the file. */
#ifndef COZ_GO_TABLES_H
#define COZ_GO_TABLES_H

#include "lib/symbols/bytes.h"
#include "lib/symbols/go.h"

/* All that differs between the versions that we know. Sizes and places are in bytes. */
struct go_version {
	int first, last; /* minor numbers */
	uint32_t magic;
	uint8_t function_size, start_line; /* the second is 0 if a function has none */
	uint8_t call_size, call_id, call_name, call_place, call_start_line; /* of an inlined call */
	uint16_t function_data; /* in the module's record */
	bool spoils_frames;	/* it may, when it moves a stack */
};

const struct go_version *go_version_of(const char *text);
/* For a message. The caller frees it. */
char *go_versions_known(void);

struct go_tables {
	const char *version_text, *main_package, *main_module;
	const struct go_version *version; /* NULL if there are no tables to read */
	struct bytes names, units, files, values, functions, function_data;
	struct span code;
	uint64_t text;
	uint32_t count, quantum;
	uint8_t wrapper_id;
	struct table first_lines; /* by a function's name */
};

/* NULL unless it is a Go program. */
struct go_tables *module_go(struct module *module);
void go_tables_free(struct go_tables *tables);

struct go_function {
	struct span span;
	struct bytes record;
	const char *raw_name;
	uint32_t unit; /* where its files begin */
	bool is_go, is_assembled, is_wrapper;
};

struct go_function go_function(const struct go_tables *tables, uint32_t index);
/* As we show it. */
const char *go_function_name(const char *raw_name, bool is_wrapper);
const char *go_text_at(struct bytes texts, uint32_t offset);

enum go_table { GO_FRAME_SIZE, GO_FILE, GO_LINE, GO_UNSAFE_POINT, GO_INLINED_CALL };

/* Goes through one of a function's tables: the value holds for the span. */
struct go_cursor {
	struct bytes rest;
	struct span span;
	int32_t value;
	uint32_t quantum;
};

struct go_cursor go_cursor(const struct go_tables *tables, const struct go_function *function,
			   enum go_table table);
bool go_next(struct go_cursor *cursor);
/* Moves on to the address, and gives the value there, or -1. */
int32_t go_seek(struct go_cursor *cursor, uint64_t address);

/* The tree of a function's inlined calls. */
struct bytes go_inlined_calls(const struct go_tables *tables, const struct go_function *function);

/* These stand in for symbols and debug info. */
void go_add_symbols(struct module *module);
void go_list_units(struct module *module);
void go_read_rows(struct unit *unit);
void go_read_scopes(struct unit *unit);
bool go_unit_mentions(struct unit *unit, const char *text, bool is_file);

#endif
