/* Programs whose causal profile is known.
 *
 * Each program marks one line per case with the comment "target: CASE". With
 * TRUTH_FASTER=P in the environment that line really does P% less work, so the
 * real effect of the optimisation can be measured and held against a
 * profiler's prediction. TRUTH_GRAIN=N makes every step N times shorter. The
 * program runs for TRUTH_SECONDS, then prints the nanoseconds it took per unit
 * of progress, or its mean latency if it has a latency point named "wait".
 */
#ifndef TRUTH_H
#define TRUTH_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "turns.h"
#include <coz.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Roughly `us` microseconds. */
#define WORK(us) TURNS((uint64_t)((us) * 800))

#define MUST(ok) ((ok) ? (void)0 : (perror(#ok), exit(2)))

static const char *truth_case;
static char **truth_lines;
static double truth_scale = 1, truth_grain = 1, truth_began, truth_deadline;
static long truth_units;

static inline double now_ns(void)
{
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1e9 + t.tv_nsec;
}

static inline bool is_case(const char *name)
{
	return strcmp(truth_case, name) == 0;
}

/* The amount of work a target line does: less when really optimised. */
static inline double target(double amount)
{
	return amount * truth_scale;
}

/* Likewise, in a program whose further arguments name the lines that are optimised. */
static inline double line_amount(const char *name, double amount)
{
	for (char **line = truth_lines; *line; line++)
		if (strcmp(*line, name) == 0)
			return target(amount);
	return amount;
}

/* Varies an amount by +-25%, so that no program beats in time with a sampler. */
static inline double about(double amount)
{
	static __thread uint64_t state;
	if (!state)
		state = (uintptr_t)&state ^ (uint64_t)now_ns();
	state = state * 6364136223846793005u + 1442695040888963407u;
	return amount / truth_grain * (0.75 + (state >> 40) / (double)(1 << 25));
}

static inline void truth_start(int argc, char **argv)
{
	const char *faster = getenv("TRUTH_FASTER");
	const char *grain = getenv("TRUTH_GRAIN");
	const char *seconds = getenv("TRUTH_SECONDS");

	truth_case = argc > 1 ? argv[1] : "";
	truth_lines = argv + (argc > 1 ? 2 : argc);
	if (faster)
		truth_scale = 1 - atof(faster) / 100;
	if (grain)
		truth_grain = atof(grain);
	truth_began = now_ns();
	truth_deadline = truth_began + (seconds ? atof(seconds) : 2) * 1e9;
}

/* Counts one unit of progress; false once the time is up. */
static inline bool truth_progress(void)
{
#ifndef WITHOUT_MACRO
	COZ_PROGRESS_NAMED("unit");
#endif
	__atomic_add_fetch(&truth_units, 1, __ATOMIC_RELAXED); /* a unit is done */
	return now_ns() < truth_deadline;
}

/* Prints the result and ends every thread. */
static inline __attribute__((noreturn)) void truth_finish(void)
{
	printf("%.0f\n", (now_ns() - truth_began) / truth_units);
	exit(0);
}

static inline pthread_t spawn(void *(*body)(void *))
{
	pthread_t thread;
	MUST(pthread_create(&thread, NULL, body, NULL) == 0);
	return thread;
}

#endif
