#include "lib/base/error.h"

#include "lib/base/memory.h"
#include "lib/base/text.h"

#include <errno.h>
#include <stdarg.h>

static struct error *error_with_cause(char *cause)
{
	struct error *error = NEW(struct error);

	error->cause = cause;
	error->status = STATUS_BAD_INPUT;
	return error;
}

struct error *error_new(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	char *cause = text_vformat(format, arguments);

	va_end(arguments);
	return error_with_cause(cause);
}

struct error *error_from_errno(const char *format, ...)
{
	const char *reason = strerror(errno);
	va_list arguments;

	va_start(arguments, format);

	AUTO_FREE char *action = text_vformat(format, arguments);

	va_end(arguments);
	return error_with_cause(text_format("%s: %s", action, reason));
}

struct error *error_advise(struct error *error, const char *format, ...)
{
	AUTO_FREE char *earlier = error->remedy;
	va_list arguments;

	va_start(arguments, format);

	AUTO_FREE char *line = text_vformat(format, arguments);

	va_end(arguments);
	error->remedy = earlier ? text_format("%s\n%s", earlier, line) : copy_string(line);
	return error;
}

struct error *error_with_status(struct error *error, enum status status)
{
	if (error)
		error->status = status;
	return error;
}

struct error *error_first(struct error *first, struct error *second)
{
	if (first)
		error_free(second);
	return first ?: second;
}

void error_print(const struct error *error, FILE *out)
{
	fputs("coz: ", out);
	text_print(out, error->cause);
	fputc('\n', out);
	if (error->remedy)
		text_print_indented(out, error->remedy);
}

int error_exit_status(struct error *error)
{
	const int status = error->status;

	error_print(error, stderr);
	error_free(error);
	return status;
}

void error_free(struct error *error)
{
	if (!error)
		return;
	free(error->cause);
	free(error->remedy);
	free(error);
}
