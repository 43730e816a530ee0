#include "lib/session/warm_up.h"

#include "lib/base/clock.h"

#define WINDOW (400 * MILLISECOND)
/* A large program's compilers are never quite done. */
#define LONGEST_FOR_A_JVM (20 * SECOND)
/* Of a core, and of the program's CPU time. It takes twice as much to hold experiments again. */
#define BUSY_COMPILERS 0.12

enum { PARTS_OF_A_RUN = 3 };

static bool has_patience(const struct warm_up *warm_up, const struct options *options)
{
	return !options->has_wait && !options->times_only && !options->end_to_end &&
	       warm_up->held_for_jvm < LONGEST_FOR_A_JVM &&
	       (!options->duration || warm_up->held < options->duration / PARTS_OF_A_RUN);
}

static bool are_compilers_busy(const struct warm_up *warm_up, const struct collector *collector,
			       uint64_t elapsed)
{
	const double compiling = (double)(collector->cpu_compiling_seen - warm_up->compiling);
	const double limit = BUSY_COMPILERS * (collector->drops_samples ? 1 : 2);

	return compiling > limit * (double)(elapsed - warm_up->window_began) &&
	       compiling > limit * (double)(collector->cpu_seen - warm_up->cpu);
}

static void begin_window(struct warm_up *warm_up, const struct collector *collector,
			 uint64_t elapsed)
{
	warm_up->window_began = elapsed;
	warm_up->cpu = collector->cpu_seen;
	warm_up->compiling = collector->cpu_compiling_seen;
}

void warm_up_update(struct warm_up *warm_up, struct collector *collector, uint64_t newest_jvm,
		    uint64_t elapsed, bool may_begin)
{
	const uint64_t passed = collector->drops_samples && elapsed > warm_up->updated ?
					elapsed - warm_up->updated :
					0;
	bool is_warming = collector->drops_samples;

	warm_up->held += passed;
	warm_up->held_for_jvm += passed;
	warm_up->updated = elapsed;
	if (!newest_jvm || !(is_warming || may_begin))
		return;
	if (newest_jvm != warm_up->jvm) {
		/* A server that runs a short JVM now and then is not held for each. */
		is_warming |= !warm_up->jvm;
		warm_up->jvm = newest_jvm;
		warm_up->held_for_jvm = 0;
		begin_window(warm_up, collector, elapsed);
	} else if (elapsed >= warm_up->window_began + WINDOW) {
		is_warming = are_compilers_busy(warm_up, collector, elapsed);
		begin_window(warm_up, collector, elapsed);
	}
	collector->drops_samples =
		is_warming && has_patience(warm_up, collector->sites->code->options);
}
