#include "lib/symbols/languages.h"

#include "lib/base/memory.h"
#include "lib/base/text.h"

#define JAVA "JVM"

static const struct {
	const char *name, *endings, *interpreters;
} languages[] = {
	{ "Python", " py ", " python pypy " },
	{ "JavaScript", " js mjs cjs ts jsx tsx ", " node nodejs deno bun " },
	{ JAVA, " java kt kts scala groovy clj ", " java " },
	{ "Ruby", " rb ", " ruby " },
	{ "Perl", " pl pm ", " perl " },
	{ "PHP", " php ", " php php-fpm " },
	{ "Lua", " lua ", " lua luajit " },
	{ "Tcl", " tcl ", " tclsh " },
	{ ".NET", " cs fs ", " dotnet mono " },
	{ "Erlang", " erl ex exs ", " beam " },
	{ "Julia", " jl ", " julia " },
	{ "Lisp", " lisp ", " sbcl " },
	{ "shell", " sh bash ", "" },
};

const char *language_of_source(const char *path)
{
	const char *dot = strrchr(path_base(path), '.');
	AUTO_FREE char *word = text_format(" %s ", dot ? dot + 1 : "");

	for (size_t i = 0; i < COUNT_OF(languages); i++)
		if (strstr(languages[i].endings, word))
			return languages[i].name;
	return NULL;
}

/* Its name may go on with a version. */
const char *language_of_interpreter(const char *path)
{
	const char *base = path_base(path);
	AUTO_FREE char *word = text_format(" %.*s ", (int)strcspn(base, "0123456789."), base);

	for (size_t i = 0; i < COUNT_OF(languages); i++)
		if (strstr(languages[i].interpreters, word))
			return languages[i].name;
	return NULL;
}

bool language_is_java(const char *language)
{
	return language && strcmp(language, JAVA) == 0;
}

struct error *language_advise(struct error *error, const char *language)
{
	if (language_is_java(language))
		return error_advise(
			error, "That is code for a JVM, and none was profiled.\n"
			       "Run the command that starts java, or attach to the JVM itself.");
	return error_advise(
		error,
		"coz sees native code only, so it cannot count or test %s code.\n"
		"Name a function of a native library or of the interpreter, or use --end-to-end.",
		language);
}
