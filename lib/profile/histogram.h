/* How long requests took. Bin N holds the latencies from 2^(N/32) ns up to the next bin's. */
#ifndef COZ_HISTOGRAM_H
#define COZ_HISTOGRAM_H

#include "lib/base/memory.h"

#include <stdbool.h>
#include <stdint.h>

/* The last bin begins at over an hour. */
enum { BINS_PER_OCTAVE = 32, BINS = 42 * BINS_PER_OCTAVE };

/* Starts zeroed. */
struct histogram {
	uint64_t total;
	uint64_t counts[BINS];
};

/* A profile keeps only the bins that are not empty. */
struct bin {
	uint64_t index : 16, count : 48;
};

typedef VECTOR(struct bin) bin_list;

/* One histogram's part of such a list. */
struct bin_range {
	uint32_t first, count;
};

void histogram_add(struct histogram *histogram, double latency);
void histogram_merge(struct histogram *histogram, const bin_list *bins, struct bin_range range);
/* Adds `part`, which may be NULL, to a sum that is allocated once there is something in it. */
void histogram_gather(struct histogram **sum, const struct histogram *part);
/* With each latency longer by that much. */
struct histogram histogram_shifted(const struct histogram *histogram, double shift);
/* What has been added to it since it was like `earlier`. */
struct histogram histogram_since(const struct histogram *histogram,
				 const struct histogram *earlier);

/* The latency that this share of the requests stay below; NAN if there are none. */
double histogram_quantile(const struct histogram *histogram, double share);
/* These two take a bin's requests to be spread evenly over its logarithms. */
double histogram_mean(const struct histogram *histogram);
double bins_count_below(const bin_list *bins, struct bin_range range, double latency);

/* As BIN:COUNT,BIN:COUNT. The caller frees it. */
char *histogram_text(const struct histogram *histogram);
/* Adds such a text to the list. False if it is malformed. */
bool bins_parse(bin_list *bins, const char *text, struct bin_range *range);

#endif
