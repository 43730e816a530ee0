/* Puts calls of the probe class into a class file. */
#ifndef COZ_JVM_CLASS_FILE_H
#define COZ_JVM_CLASS_FILE_H

#include "runtime/jvm/request.h"

struct rewritten {
	bool has_probes;
	bool has_failed;      /* it should have some, but cannot take them */
	struct output output; /* the new file, if there is one; the caller frees it */
};

/* `class.source` is read from the file. */
struct rewritten class_file_rewrite(struct input file, struct class_names class,
				    const struct requests *requests);

#endif
