/* The one error convention: a function that can fail returns an error or NULL,
 * and its results leave by out-parameters. The receiver owns the error. */
#ifndef COZ_ERROR_H
#define COZ_ERROR_H

#include <stdio.h>

#define PRINTF_LIKE(n) __attribute__((format(printf, n, (n) + 1)))
#define MUST_CHECK __attribute__((warn_unused_result))

/* Exit statuses. The last three are env(1)'s. */
enum status {
	STATUS_BAD_INPUT = 1,
	STATUS_USAGE = 2,
	STATUS_CANNOT_START = 125,
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
};

struct error {
	char *cause;
	char *remedy; /* NULL, or one or more lines */
	enum status status;
};

PRINTF_LIKE(1) MUST_CHECK struct error *error_new(const char *format, ...);
/* Appends what errno says. */
PRINTF_LIKE(1) MUST_CHECK struct error *error_from_errno(const char *format, ...);
/* Adds a line to the remedy, and returns the same error. */
PRINTF_LIKE(2) struct error *error_advise(struct error *error, const char *format, ...);
struct error *error_with_status(struct error *error, enum status status);
/* Gives the first that is not NULL, and frees the other. */
MUST_CHECK struct error *error_first(struct error *first, struct error *second);

void error_print(const struct error *error, FILE *out);
/* Prints to stderr, frees the error and returns its status. */
int error_exit_status(struct error *error);
void error_free(struct error *error);

#define TRY(call)                              \
	do {                                   \
		struct error *error_ = (call); \
		if (error_)                    \
			return error_;         \
	} while (0)

#endif
