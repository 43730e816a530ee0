/* Java code in a jar or a folder: an address is a method and a line, as in runtime/abi.h. */
#ifndef COZ_CODE_CLASSES_H
#define COZ_CODE_CLASSES_H

#include "lib/code/file.h"
#include "runtime/abi.h"

extern const struct code_source classes_source;

static inline bool code_file_is_classes(const struct code_file *file)
{
	return file->source == &classes_source;
}

/* The name of a method that has been on a stack, or NULL. Also gives its source file. */
const char *method_name(const struct coz_shared *shared, uint32_t index, const char **source);

#endif
