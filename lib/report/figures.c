#include "lib/report/figures.h"

#include "lib/base/text.h"

#include <math.h>

void print_share(const struct terminal *terminal, double share)
{
	if (isnan(share))
		fprintf(terminal->out, "%*s", CPU_WIDTH, "-");
	else
		fprintf(terminal->out, "%*.*f%%", CPU_WIDTH - 1, share < 0.9995, 100 * share);
}

static void print_estimate(const struct terminal *terminal, struct estimate gain, bool is_bound)
{
	if (!isfinite(gain.value)) {
		fprintf(terminal->out, "%8s%*s", "?", GAIN_WIDTH - 8, "");
		return;
	}

	const double reach = 100 * fmax(gain.high - gain.value, gain.value - gain.low);

	/* One figure for both ends would reach across zero, though the interval does not. */
	if ((gain.low > 0 || gain.high < 0) &&
	    round(10 * reach) >= round(1000 * fabs(gain.value)) && reach >= 0.1) {
		AUTO_FREE char *range =
			text_format("%+.*f to %+.*f%%", gain.low > -0.1, 100 * gain.low,
				    gain.high < 0.1, 100 * gain.high);

		fprintf(terminal->out, "%*s ", GAIN_WIDTH - 1, range);
		return;
	}

	AUTO_FREE char *value = text_format("%s%+.*f%%", is_bound ? "<=" : "", fabs(gain.value) < 1,
					    100 * fmin(fmax(gain.value, -99), 99));
	AUTO_FREE char *error =
		reach < 999 ? text_format("%.*f", reach < 10, reach) : copy_string("?");

	fprintf(terminal->out, "%8s %s%-*s", value, terminal->has_unicode ? "\u00b1" : "+-",
		terminal->has_unicode ? 5 : 4, error);
}

void print_change(const struct terminal *terminal, struct estimate change)
{
	print_estimate(terminal, change, false);
}

void print_gain(const struct terminal *terminal, const struct result *result)
{
	/* Nothing is known of it but a bound. */
	if (result && result->is_upper_bound && result->verdict == VERDICT_UNSURE &&
	    result->curve.half.value > 0) {
		AUTO_FREE char *bound = text_format("<=%+.1f%%", 100 * result->curve.half.value);

		fprintf(terminal->out, "%8s%*s", bound, GAIN_WIDTH - 8, "");
	} else if (result) {
		print_estimate(terminal, result->curve.half,
			       result->is_upper_bound && result->curve.half.value > 0);
	} else {
		fprintf(terminal->out, "%*s", GAIN_WIDTH, "");
	}
}

const char *marked_verdict(const struct result *result)
{
	AUTO_FREE char *text =
		text_format("%s%s", verdict_name(result->verdict), result->experiments ? "" : " *");

	return name_of(text);
}

enum style verdict_style(enum verdict verdict)
{
	static const enum style styles[] = { STYLE_PLAIN, STYLE_GOOD, STYLE_BAD, STYLE_DIM };

	return styles[verdict];
}

void print_more(const struct terminal *terminal, size_t hidden, const char *command)
{
	fputs("  ", terminal->out);
	terminal_continue(terminal, 2, "and %s more (`%s --top 0` shows all)",
			  count_format(hidden).text, command);
}
