/* Puts any text into Markdown so that it stays text, also as GitHub renders it. */
#ifndef COZ_MARKDOWN_H
#define COZ_MARKDOWN_H

#include <stdio.h>

/* As one line. A command of ours in backquotes stays a code span. */
void markdown_text(FILE *out, const char *text);
/* As a code span for a table's cell. Prints nothing for NULL or "". */
void markdown_code(FILE *out, const char *text);

#endif
