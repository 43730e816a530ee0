/* What can be sped up. Strings are names (table.h). */
#ifndef COZ_SUBJECT_H
#define COZ_SUBJECT_H

#include <stdbool.h>
#include <stdint.h>

enum subject_kind { SUBJECT_LINE, SUBJECT_FUNCTION, SUBJECT_KINDS };

/* The index of a subject that is in no profile. */
#define NO_SUBJECT UINT32_MAX

struct subject {
	enum subject_kind kind;
	const char *location;
	const char *function; /* NULL if unknown */
	const char *file;     /* these two are the parts of `location` */
	int line;	      /* 0 if it has none */
	uint32_t index;
};

const char *subject_kind_name(enum subject_kind kind);
/* SUBJECT_KINDS if there is none of that name. */
enum subject_kind subject_kind_named(const char *name);

#endif
