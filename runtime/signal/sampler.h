/* Decides what each sampling signal stands for.
 *
 * Every thread has a CPU-time timer, which the kernel checks on its tick. The
 * controller adds a finer perf event to threads that keep running. That event
 * must leave the kernel out, or it would interrupt system calls, so the timer
 * then stands for the time in the kernel alone.
 */
#ifndef COZ_RUNTIME_SAMPLER_H
#define COZ_RUNTIME_SAMPLER_H

#include "runtime/signal/state.h"

enum signal_source { SOURCE_PROGRAM, SOURCE_TIMER, SOURCE_PERF };

void sampler_start(struct thread *thread);
void sampler_stop(struct thread *thread);
/* After a rest, sooner than its slow timer would notice. */
void sampler_resume(struct thread *thread);

enum signal_source sampler_source(const siginfo_t *info);

/* The CPU time that this signal stands for; it may be 0. */
struct weight sampler_weigh(struct thread *thread, enum signal_source source, bool after_syscall);

/* Leaves a pause inside the handler out of the next sample's weight. */
void sampler_skip_pause(struct thread *thread, uint64_t cpu_at_timer, uint64_t pause);

/* The CPU time between signals. */
uint64_t sampler_period(const struct thread *thread);

#endif
