/* The cells that several tables share. Each fills its width. */
#ifndef COZ_FIGURES_H
#define COZ_FIGURES_H

#include "lib/analysis/analysis.h"
#include "lib/report/terminal.h"

enum { CPU_WIDTH = 5, GAIN_WIDTH = 15, VERDICT_WIDTH = 11, SAMPLES_WIDTH = 9, GAP = 2 };

void print_share(const struct terminal *terminal, double share);
/* These two take GAIN_WIDTH. The result may be NULL. */
void print_change(const struct terminal *terminal, struct estimate change);
void print_gain(const struct terminal *terminal, const struct result *result);

/* With a star if it is inferred. */
const char *marked_verdict(const struct result *result);
enum style verdict_style(enum verdict verdict);

/* The last line of a table that was cut. */
void print_more(const struct terminal *terminal, size_t hidden, const char *command);

#endif
