/* Java's names and locations, and the files of a JDK. Other languages of the JVM count as Java. */
#ifndef COZ_SYMBOLS_JAVA_H
#define COZ_SYMBOLS_JAVA_H

#include "lib/symbols/location.h"
#include "lib/symbols/module.h"
#include "runtime/abi.h"

bool is_java_source(const char *path);
/* Whether a method's whole name ends with what was typed, in which `.` may stand for `$`. */
bool java_name_matches(const char *name, const char *typed);
/* Whether the method is in that package or class, or matches it as a pattern. */
bool java_name_is_in(const char *name, const char *pattern);

/* The end of a method's name, from its class on, or of a Go function's, from its package on. Any
 * other name is given whole. */
const char *without_package(const char *name);
/* What follows its last dot. */
const char *simple_name(const char *name);

/* False if no Java code could be at that location. */
bool location_to_java(const struct location *location, struct coz_java_request *request);
/* A bare name could be either. */
bool location_is_only_java(const struct location *location);

/* The path of our agent, or NULL if it was not built for want of a JDK. The caller frees it. */
char *find_agent(void);

bool module_is_java_launcher(struct module *module);
/* Whether it is a program or a native library of a JDK. */
bool comes_with_jdk(const char *path);
bool path_is_jvm(const char *path);
bool path_is_java_launcher(const char *path);

#endif
