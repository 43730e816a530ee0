/* The syntax of locations. */
#include "lib/symbols/location.h"

#include "lib/base/table.h"
#include "lib/base/text.h"
#include "lib/symbols/go.h"
#include "lib/symbols/java.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>

static struct error *not_a_location(const char *text)
{
	return error_advise(error_new("\"%s\" is not a location", text),
			    "Write FILE:LINE, a function's name, or *ADDRESS.");
}

/* The last colon that is not half of C++'s or Rust's "::", nor in a tag like [abi:cxx11]. */
static const char *find_separator(const char *text)
{
	const char *found = NULL;

	for (const char *at = text; *at; at++) {
		if (at[0] == ':' && at[1] == ':')
			at++;
		else if (starts_with(at, "[abi:"))
			at += strlen("[abi");
		else if (*at == ':')
			found = at;
	}
	return found;
}

static const char *file_suffix(const char *text, size_t size)
{
	AUTO_FREE char *file = must_exist(strndup(text, size));
	const char *suffix = file;

	path_tidy(file);
	while (starts_with(suffix, "../"))
		suffix += 3;
	return name_of(suffix);
}

/* The last pair of parentheses, unless that is a part of the name. */
static const char *parameter_list(const char *name)
{
	const char *close = strrchr(name, ')'), *open = close;

	for (int depth = 0; open && (depth += (*open == ')') - (*open == '('));)
		open = open > name ? open - 1 : NULL;
	if (!open || open == name || strpbrk(close, ":>}."))
		return NULL;

	AUTO_FREE char *before = must_exist(strndup(name, open - name));

	return ends_with(before, "operator") ? NULL : open;
}

/* As the demangler spells them, with no spaces. */
static const char *const type_names[][2] = {
	{ "unsigned", "unsignedint" },
	{ "longint", "long" },
	{ "unsignedlongint", "unsignedlong" },
	{ "size_t", "unsignedlong" },
	{ "ssize_t", "long" },
	{ "int8_t", "signedchar" },
	{ "uint8_t", "unsignedchar" },
	{ "int16_t", "short" },
	{ "uint16_t", "unsignedshort" },
	{ "int32_t", "int" },
	{ "uint32_t", "unsignedint" },
	{ "int64_t", "long" },
	{ "uint64_t", "unsignedlong" },
	{ "string",
	  "std::__cxx11::basic_string<char,std::char_traits<char>,std::allocator<char>>" },
	{ "string_view", "std::basic_string_view<char,std::char_traits<char>>" },
};

static void put_parameter(FILE *out, const char *parameter)
{
	const char *type = parameter + strspn(parameter, " ");
	const bool is_const = starts_with(type, "const ");
	AUTO_FREE char *packed = copy_string(type + is_const * strlen("const "));
	size_t size = 0;

	for (const char *at = packed; *at; at++)
		if (*at != ' ')
			packed[size++] = *at;
	packed[size] = '\0';
	while (size && strchr("*&", packed[size - 1]))
		size--;

	const char *name = name_of_part(packed, size);

	for (size_t i = 0; i < COUNT_OF(type_names); i++)
		if (strcmp(name + starts_with(name, "std::") * strlen("std::"), type_names[i][0]) ==
		    0)
			name = type_names[i][1];
	fprintf(out, "%s%s%s,", name, is_const && packed[size] ? "const" : "", packed + size);
}

const char *parameters_in(const char *name)
{
	const char *list = parameter_list(name);
	struct text text = { 0 };
	int depth = 0;

	if (!list)
		return NULL;
	for (const char *at = strcmp(list, "(void)") == 0 ? "()" : list, *begin = at + 1; *at;
	     at++) {
		depth += (*at == '(' || *at == '<') - (*at == ')' || *at == '>');
		if ((depth == 1 && *at == ',') || (depth == 0 && *at == ')')) {
			put_parameter(text_stream(&text), name_of_part(begin, at - begin));
			begin = at + 1;
		} else if (depth == 0 && *at != ' ') {
			fputc(*at, text_stream(&text));
		}
	}

	AUTO_FREE char *plain = text_finish(&text);

	return name_of(plain);
}

/* As GDB takes it: perhaps in quotes, perhaps with parameters. */
static void read_function(const char *text, struct location *location)
{
	const bool is_quoted = text[0] == '\'' && strlen(text) > 2 && ends_with(text, "'");
	const char *name = name_of_part(text + is_quoted, strlen(text) - 2 * (size_t)is_quoted);
	const char *list = parameter_list(name);
	size_t size = list ? (size_t)(list - name) : strlen(name);

	while (size > 1 && name[size - 1] == ' ')
		size--;
	location->function = name_of_part(name, size);
	location->parameters = parameters_in(name);
}

struct error *location_parse(const char *text, struct location *location)
{
	const char *separator = find_separator(text);
	const char *rest = separator ? separator + 1 : text;
	char *end;

	*location = (struct location){ .text = name_of(text) };
	if (text[0] == '*') {
		errno = 0;
		location->kind = LOCATION_ADDRESS;
		location->address = strtoull(text + 1, &end, 0);
		return isdigit((unsigned char)text[1]) && !*end && !errno ? NULL :
									    not_a_location(text);
	}
	if (separator)
		location->file = file_suffix(text, separator - text);
	if (!*rest || *rest == '-' || (separator && !*path_base(location->file)))
		return not_a_location(text);
	if (!isdigit((unsigned char)*rest)) {
		location->kind = LOCATION_FUNCTION;
		read_function(rest, location);
		return NULL;
	}

	const long line = strtol(rest, &end, 10);

	if (!separator || *end || line < 1 || line > INT_MAX)
		return not_a_location(text);
	location->kind = LOCATION_LINE;
	location->line = (int)line;
	return NULL;
}

/* Steps over template arguments and ABI tags, such as <int> and [abi:cxx11]. */
static const char *skip_decoration(const char *name)
{
	for (int depth = 0; *name && (depth || *name == '<' || *name == '['); name++)
		depth += (*name == '<' || *name == '[') - (*name == '>' || *name == ']');
	return name;
}

static bool matches_from(const char *name, const char *typed)
{
	for (const char *start = name;; name++, typed++) {
		/* The second half of operator<< opens no arguments. */
		if (*name != *typed && (name == start || name[-1] != '<'))
			name = skip_decoration(name);
		if (*name != *typed || !*name)
			return *name == *typed;
	}
}

static bool matches_ending(const char *name, const char *typed)
{
	if (starts_with(typed, "::"))
		return matches_from(name, typed + 2);
	for (const char *at = name; !matches_from(at, typed); at += 2) {
		while (*at && !starts_with(at, "::"))
			at = *at == '<' ? skip_decoration(at) : at + 1;
		if (!*at)
			return false;
	}
	return true;
}

/* Rust writes f::<T> where C++ writes f<T>. */
static char *without_turbofish(const char *name)
{
	char *plain = copy_string(name);

	for (char *at = plain; (at = strstr(at, "::<")); at++)
		if (!starts_with(at, "::<impl "))
			memmove(at, at + 2, strlen(at + 2) + 1);
	return plain;
}

/* Rust's <Type>::method and <Type as Trait>::method answer to Type::method and Trait::method. */
static bool matches_as_method(const char *name, const char *typed)
{
	const char *end = name + 1, *trait = NULL;

	for (; *end && *end != '>'; end = *end == '<' ? skip_decoration(end) : end + 1)
		trait = starts_with(end, " as ") ? end : trait;
	if (!*end)
		return false;

	AUTO_FREE char *by_type =
		text_format("%.*s%s", (int)((trait ?: end) - name - 1), name + 1, end + 1);
	const char *start = trait ? trait + strlen(" as ") : end;
	AUTO_FREE char *by_trait = text_format("%.*s%s", (int)(end - start), start, end + 1);

	return matches_ending(by_type, typed) || matches_ending(by_trait, typed);
}

bool function_name_matches(const char *name, const char *typed)
{
	AUTO_FREE char *plain = without_turbofish(name);
	AUTO_FREE char *wanted = without_turbofish(typed);

	return matches_ending(plain, wanted) || java_name_matches(name, typed) ||
	       go_name_matches(name, typed) || (*plain == '<' && matches_as_method(plain, wanted));
}

const char *function_name_word(const char *name)
{
	const char *word = name;

	for (const char *at = name; *at;
	     at = *at == '<' || *at == '[' ? skip_decoration(at) : at + 1) {
		if (starts_with(at, "::") && at[2] != '<')
			word = at + 2;
		if (*at == '.' && at[1])
			word = at + 1;
	}
	return name_of_part(word, strcspn(word, "<[:"));
}
