/* Which classes and methods a Java location names. */
#ifndef COZ_JVM_REQUEST_H
#define COZ_JVM_REQUEST_H

#include "runtime/abi.h"
#include "runtime/jvm/bytes.h"

#define PROBE_CLASS "java/coz/Probe"

struct request {
	struct coz_java_request asked;
	uint16_t probe; /* what its calls pass to the probe class; 0 if it is only looked for */
};

/* Never changed once it is in use. */
struct requests {
	uint32_t generation, count;
	struct request items[];
};

struct class_names {
	const char *name;   /* as in com/acme/Shop$Cart */
	const char *source; /* as in com/acme/Shop.java; NULL if it is not known yet */
	bool is_jdk;
};

/* `file` is what the class file says, which may be nothing. The caller frees the result. */
char *source_path_of(const char *class, struct input file);

/* Without a source, whether it may fit. */
bool request_fits_class(const struct request *request, struct class_names class);
/* For a line, any method of a class that fits may have it. */
bool request_fits_method(const struct request *request, struct class_names class, struct input name,
			 uint32_t flags);
bool method_has_bytecode(uint32_t flags);

#endif
