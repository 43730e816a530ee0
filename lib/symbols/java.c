#include "lib/symbols/java.h"

#include "lib/base/system.h"
#include "lib/base/text.h"
#include "lib/symbols/languages.h"

#include <ctype.h>

bool is_java_source(const char *path)
{
	return language_is_java(language_of_source(path));
}

static bool is_separator(char character)
{
	return character == '.' || character == '$';
}

bool java_name_matches(const char *name, const char *typed)
{
	if (!strchr(name, '.') || strlen(typed) > strlen(name))
		return false;

	const char *tail = name + strlen(name) - strlen(typed);

	for (size_t i = 0; typed[i]; i++)
		if (tail[i] != typed[i] && !(typed[i] == '.' && tail[i] == '$'))
			return false;
	/* A `$` within the method's own name, as in lambda$run$0, parts nothing. */
	return tail == name || tail[-1] == '.' || (tail[-1] == '$' && strchr(tail, '.'));
}

bool java_name_is_in(const char *name, const char *pattern)
{
	return strchr(name, '.') && strchr(pattern, '.') &&
	       (matches_pattern(pattern, name) ||
		(starts_with(name, pattern) && is_separator(name[strlen(pattern)])));
}

/* Go's import path ends before any receiver or type argument. */
static const char *without_import_path(const char *name)
{
	const char *slash = memrchr(name, '/', strcspn(name, " :<(["));

	return slash && *name != '/' && strchr(slash, '.') && !strstr(slash, ".so") ? slash + 1 :
										      NULL;
}

const char *without_package(const char *name)
{
	if (without_import_path(name))
		return without_import_path(name);

	const char *method = strrchr(name, '.'), *class = method;

	while (class && class > name && class[-1] != '.')
		class --;
	return class && isupper((unsigned char)*class) && !strpbrk(name, " :/[") ? class : name;
}

const char *simple_name(const char *name)
{
	const char *dot = strrchr(name, '.');

	return dot ? dot + 1 : name;
}

/* By custom a class has a capital, which tells com.acme.Shop from shop.c and from f.cold. */
static bool is_class_name(const char *text)
{
	const char *dot = strrchr(text, '.'), *simple = simple_name(text);
	const char *lower = simple;

	while (*lower && !islower((unsigned char)*lower))
		lower++;
	/* Nor is it a file such as shop.C or shop.F90. */
	return !strpbrk(text, "/: ") && (isupper((unsigned char)*simple) || strchr(simple, '$')) &&
	       (*lower || strlen(simple) > strlen("F90") || !dot || strchr(text, '.') != dot);
}

static bool put_name(char name[static COZ_MAX_JAVA_NAME], const char *text, size_t size)
{
	return snprintf(name, COZ_MAX_JAVA_NAME, "%.*s", (int)size, text) < COZ_MAX_JAVA_NAME;
}

bool location_to_java(const struct location *location, struct coz_java_request *request)
{
	const char *file = location->file, *function = location->function;
	const char *dot = function ? strrchr(function, '.') : NULL;

	*request = (struct coz_java_request){ .line = location->line };
	if (!location->text || location->kind == LOCATION_ADDRESS || location->parameters ||
	    (function && strstr(function, "::")) ||
	    (file && !is_java_source(file) && !is_class_name(file)))
		return false;
	if (dot)
		return put_name(request->owner, function, dot - function) &&
		       put_name(request->method, dot + 1, strlen(dot + 1)) && dot[1];
	request->owner_is_file = file && is_java_source(file);
	return (!file || put_name(request->owner, file, strlen(file))) &&
	       (!function || put_name(request->method, function, strlen(function)));
}

bool location_is_only_java(const struct location *location)
{
	struct coz_java_request request;

	return location_to_java(location, &request) &&
	       (request.owner_is_file || is_class_name(request.owner));
}

char *find_agent(void)
{
	char *path = NULL;

	error_free(find_own_library(COZ_AGENT_FILE, &path));
	return path;
}

bool module_is_java_launcher(struct module *module)
{
	return module_imports(module, "JLI_Launch");
}

/* Its image of classes is lib/modules, seen from bin, lib or lib/server. */
bool comes_with_jdk(const char *path)
{
	const int folder = (int)(path_base(path) - path);
	AUTO_FREE char *beside = text_format("%.*s../lib/modules", folder, path);
	AUTO_FREE char *above = text_format("%.*s../modules", folder, path);

	return path[0] == '/' &&
	       (is_regular_file(beside) || (path_is_jvm(path) && is_regular_file(above)));
}

bool path_is_jvm(const char *path)
{
	return strcmp(path_base(path), "libjvm.so") == 0;
}

bool path_is_java_launcher(const char *path)
{
	return strcmp(path_base(path), "libjli.so") == 0;
}
