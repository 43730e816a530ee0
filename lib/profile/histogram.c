#include "lib/profile/histogram.h"

#include "lib/base/text.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#define MOST_IN_A_BIN (UINT64_C(1) << 40)

static double position_of(double latency)
{
	return BINS_PER_OCTAVE * log2(fmax(latency, 1));
}

static double latency_at(double position)
{
	return exp2(position / BINS_PER_OCTAVE);
}

void histogram_add(struct histogram *histogram, double latency)
{
	histogram->counts[(size_t)fmin(position_of(latency), BINS - 1)]++;
	histogram->total++;
}

void histogram_merge(struct histogram *histogram, const bin_list *bins, struct bin_range range)
{
	for (uint32_t i = range.first; i < range.first + range.count; i++) {
		histogram->counts[bins->items[i].index] += bins->items[i].count;
		histogram->total += bins->items[i].count;
	}
}

void histogram_gather(struct histogram **sum, const struct histogram *part)
{
	if (!part)
		return;
	*sum = *sum ?: NEW(struct histogram);
	for (int i = 0; i < BINS; i++)
		(*sum)->counts[i] += part->counts[i];
	(*sum)->total += part->total;
}

struct histogram histogram_shifted(const struct histogram *histogram, double shift)
{
	struct histogram shifted = { .total = histogram->total };

	for (int i = 0; i < BINS; i++)
		shifted.counts[(size_t)fmin(position_of(latency_at(i + 0.5) + shift), BINS - 1)] +=
			histogram->counts[i];
	return shifted;
}

struct histogram histogram_since(const struct histogram *histogram, const struct histogram *earlier)
{
	struct histogram since = { .total = histogram->total - earlier->total };

	for (int i = 0; i < BINS; i++)
		since.counts[i] = histogram->counts[i] - earlier->counts[i];
	return since;
}

double histogram_quantile(const struct histogram *histogram, double share)
{
	double left = fmin(fmax(share, 0), 1) * (double)histogram->total;

	for (int i = 0; i < BINS; i++) {
		const double count = (double)histogram->counts[i];

		if (count > 0 && left <= count)
			return latency_at(i + left / count);
		left -= count;
	}
	return NAN;
}

double histogram_mean(const struct histogram *histogram)
{
	double sum = 0;

	for (int i = 0; i < BINS; i++)
		sum += (double)histogram->counts[i] * latency_at(i + 0.5);
	return sum / (double)histogram->total;
}

double bins_count_below(const bin_list *bins, struct bin_range range, double latency)
{
	const double position = position_of(latency);
	double count = 0;

	for (uint32_t i = range.first; i < range.first + range.count; i++)
		count += (double)bins->items[i].count *
			 fmin(fmax(position - (int)bins->items[i].index, 0), 1);
	return count;
}

char *histogram_text(const struct histogram *histogram)
{
	struct text text = { 0 };

	for (int i = 0; i < BINS; i++) {
		const char *separator = text.stream ? "," : "";

		if (histogram->counts[i])
			fprintf(text_stream(&text), "%s%d:%" PRIu64, separator, i,
				MIN(histogram->counts[i], MOST_IN_A_BIN));
	}
	return text_finish(&text);
}

bool bins_parse(bin_list *bins, const char *text, struct bin_range *range)
{
	*range = (struct bin_range){ bins->count, 0 };
	for (char *end; *text; text = end + (*end == ',')) {
		const uint64_t index = strtoull(text, &end, 10);

		if (end == text || *end != ':' || index >= BINS)
			return false;

		const uint64_t count = strtoull(end + 1, &end, 10);

		if (count == 0 || count > MOST_IN_A_BIN)
			return false;
		PUSH(bins, (struct bin){ index, count });
		range->count++;
	}
	return true;
}
