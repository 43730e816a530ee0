#include "runtime/jvm/request.h"

#include <stdio.h>
#include <string.h>

enum { STATIC = 0x8, BRIDGE = 0x40, NATIVE = 0x100, ABSTRACT = 0x400 };

char *source_path_of(const char *class, struct input file)
{
	const char *base = strrchr(class, '/') ? strrchr(class, '/') + 1 : class;
	const int folder = (int)(base - class), outermost = (int)strcspn(base, "$");
	char *path;

	/* Some compilers give a whole path. */
	for (const uint8_t *at = file.at; at < file.end; at++)
		file.at = *at == '/' || *at == '\\' ? at + 1 : file.at;
	if (input_left(&file))
		return asprintf(&path, "%.*s%.*s", folder, class, (int)input_left(&file), file.at) <
				       0 ?
			       NULL :
			       path;
	return asprintf(&path, "%.*s.java", folder + outermost, class) < 0 ? NULL : path;
}

static bool ends_with_path(const char *path, const char *tail)
{
	const size_t size = strlen(path), tail_size = strlen(tail);

	return tail_size <= size && strcmp(path + size - tail_size, tail) == 0 &&
	       (tail_size == size || path[size - tail_size - 1] == '/');
}

static bool is_scala(struct class_names class)
{
	return class.source && strrchr(class.source, '.') &&
	       strcmp(strrchr(class.source, '.'), ".scala") == 0;
}

static bool is_separator(char character)
{
	return character == '/' || character == '.' || character == '$';
}

/* Whether the first `size` characters of the class's name end with what was typed. */
static bool is_named(struct class_names class, size_t size, const char *typed)
{
	const size_t typed_size = strlen(typed);

	if (typed_size > size || (class.is_jdk && typed_size != size))
		return false;

	const char *tail = class.name + size - typed_size;

	for (size_t i = 0; i < typed_size; i++)
		if (tail[i] != typed[i] && !(typed[i] == '.' && is_separator(tail[i])))
			return false;
	return tail == class.name || is_separator(tail[-1]);
}

bool request_fits_class(const struct request *request, struct class_names class)
{
	const struct coz_java_request *asked = &request->asked;

	/* A probe in either would call itself. */
	if (strcmp(class.name, PROBE_CLASS) == 0 ||
	    strcmp(class.name, "jdk/internal/misc/Unsafe") == 0)
		return false;
	if (!asked->owner[0])
		return !class.is_jdk;
	/* What was typed may begin with a source folder. */
	if (asked->owner_is_file)
		return !class.source || ends_with_path(asked->owner, class.source) ||
		       (!class.is_jdk && ends_with_path(class.source, asked->owner));
	/* A class's lines include those of the classes within it. And a Scala object's class ends
	 * in `$`. */
	for (const char *at = class.name; (at = strchr(at, '$')); at++)
		if ((asked->line || (!at[1] && (!class.source || is_scala(class)))) &&
		    is_named(class, at - class.name, asked->owner))
			return true;
	return is_named(class, strlen(class.name), asked->owner);
}

/* A bridge only calls the method of the same name, which would count twice. So does a static method
 * that Scala has made for an object's. */
bool request_fits_method(const struct request *request, struct class_names class, struct input name,
			 uint32_t flags)
{
	const bool forwards = flags & STATIC && is_scala(class) && input_left(&name) &&
			      !memchr(name.at, '$', input_left(&name));

	return !(flags & BRIDGE) && !forwards &&
	       (request->asked.line || input_is(name, request->asked.method));
}

bool method_has_bytecode(uint32_t flags)
{
	return !(flags & (NATIVE | ABSTRACT));
}
