#include "lib/report/markdown.h"

#include "lib/base/memory.h"
#include "lib/base/text.h"

#include <ctype.h>
#include <sys/param.h>

static bool is_word_character(char character)
{
	return isascii(character) && isalnum(character);
}

/* Only what could be markup is escaped, so that the source stays easy to read. */
static bool needs_escape(const char *text, const char *at)
{
	if (strchr("\\`*[]<>|~&$#@", *at))
		return true;
	if (*at == '_')
		return at == text || !is_word_character(at[-1]) || !is_word_character(at[1]);
	/* These would begin a link. */
	if (starts_with(at, "://") || (at - text >= 3 && strncasecmp(at - 3, "www.", 4) == 0))
		return true;
	/* And these a list or a heading. */
	return at == text + strspn(text, "0123456789") && strchr("-+=.)", *at);
}

/* That of `coz ...` at the start of the text, or 0. */
static size_t command_length(const char *text)
{
	const char *end = starts_with(text, "`coz ") ? strchr(text + 1, '`') : NULL;

	return end ? end + 1 - text : 0;
}

void markdown_text(FILE *out, const char *text)
{
	AUTO_FREE char *line = text_as_line(text);
	const char *start = line + strspn(line, " ");

	for (const char *at = start; *at;) {
		/* Beside another backquote, a span's own would open or close nothing. */
		const size_t command = at > start && at[-1] == '`' ? 0 : command_length(at);

		if (command) {
			fwrite(at, 1, command, out);
			at += command;
			continue;
		}
		fputs(needs_escape(start, at) ? "\\" : "", out);
		fputc(*at++, out);
	}
}

static void put_fence(FILE *out, const char *text)
{
	size_t longest = 0;

	for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
		longest = MAX(longest, strspn(at, "`"));
	for (size_t i = 0; i <= longest; i++)
		fputc('`', out);
}

void markdown_code(FILE *out, const char *text)
{
	AUTO_FREE char *line = text_as_line(text ?: "");
	const char *padding = strchr(line, '`') ? " " : "";

	if (!*line)
		return;
	put_fence(out, line);
	fputs(padding, out);
	for (const char *at = line; *at; at++) {
		fputs(*at == '|' ? "\\" : "", out);
		fputc(*at, out);
	}
	fputs(padding, out);
	put_fence(out, line);
}
