#include "runtime/signal/sampler.h"

/* Often enough to notice that the thread now works in the kernel, or that
 * recording has begun again. */
#define SLOW_INTERVAL MILLISECONDS(24)
/* For a thread that is hardly ever in the kernel. Under GDB every signal is dear. */
#define SLOWEST_INTERVAL MILLISECONDS(96)
#define KERNEL_MEMORY MILLISECONDS(150)
#define BUSY_KERNEL_SHARE 0.05f
#define SLIGHT_KERNEL_SHARE 0.03f

/* The calling thread's tick-based clocks, in the kernel's encoding of clock ids. */
enum { CLOCK_USER_AND_SYSTEM = -4, CLOCK_USER = -3 };

static uint64_t system_time(void)
{
	const uint64_t user = kernel_clock(CLOCK_USER);

	return excess(kernel_clock(CLOCK_USER_AND_SYSTEM), user);
}

static void set_interval(struct sampler *sampler, uint64_t first, uint64_t interval)
{
	const struct itimerspec times = { timespec_of(interval), timespec_of(first) };

	sampler->interval = interval;
	SYSCALL(timer_settime, sampler->timer, 0, &times);
}

void sampler_start(struct thread *thread)
{
	struct sampler *sampler = &thread->sampler;
	struct sigevent event = {
		.sigev_notify = SIGEV_THREAD_ID,
		.sigev_signo = HOST_SIGNAL,
		.sigev_value.sival_ptr = &runtime,
		._sigev_un._tid = LOAD(thread->tid),
	};

	sampler->cpu_at_timer = sampler->cpu_at_return = thread->cpu_mark;
	sampler->system_at_timer = sampler->unplaced = sampler->cpu_at_perf = 0;
	sampler->is_resting = false;
	sampler->is_first = true;
	sampler->kernel_share = BUSY_KERNEL_SHARE;
	sampler->fault_share = 0;
	if (SYSCALL(timer_create, thread_clock(thread), &event, &sampler->timer) != 0) {
		sampler->timer = -1;
		trouble(COZ_TROUBLE_TIMER);
		return;
	}
	atomic_thread_fence(memory_order_seq_cst);
	if (runtime.is_released) {
		sampler_stop(thread);
		return;
	}
	/* The first tick counts, or short threads would never be seen. */
	set_interval(sampler, MICROSECONDS(1), runtime.plan->period);
}

void sampler_stop(struct thread *thread)
{
	const int timer = __atomic_exchange_n(&thread->sampler.timer, -1, __ATOMIC_RELAXED);

	if (timer >= 0)
		SYSCALL(timer_delete, timer);
}

enum signal_source sampler_source(const siginfo_t *info)
{
	if (info->si_code == SI_TIMER && info->si_value.sival_ptr == &runtime)
		return SOURCE_TIMER;
	if (info->si_code != POLL_IN)
		return SOURCE_PROGRAM;
	if (info->si_fd == runtime.plan->perf_marker)
		return SOURCE_PERF;
	/* A release may have blanked the plan since the signal came. */
	atomic_thread_fence(memory_order_seq_cst);
	return runtime.is_released ? SOURCE_PERF : SOURCE_PROGRAM;
}

static bool has_perf(const struct thread *thread)
{
	return LOAD(thread->slot->perf_tid) == LOAD(thread->tid);
}

static uint64_t every_tick_interval(void)
{
	return larger(runtime.plan->tick, MILLISECONDS(4));
}

/* Kernel time outside system calls, as in page faults, is found only by a signal on every tick. */
static void note_faults(struct sampler *sampler, uint64_t ran, bool every_tick, bool is_fault)
{
	if (every_tick)
		sampler->fault_share =
			(sampler->fault_share * KERNEL_MEMORY + (is_fault ? (float)ran : 0)) /
			(float)(KERNEL_MEMORY + ran);
	else if (sampler->unplaced > SLOWEST_INTERVAL)
		sampler->fault_share = BUSY_KERNEL_SHARE;
}

static uint64_t interval_for(const struct sampler *sampler, bool alone)
{
	if (!is_sampling())
		return SLOW_INTERVAL;
	if (sampler->fault_share > SLIGHT_KERNEL_SHARE)
		return smaller(runtime.plan->period, every_tick_interval());
	if (alone || sampler->kernel_share > BUSY_KERNEL_SHARE)
		return runtime.plan->period;
	return sampler->kernel_share > SLIGHT_KERNEL_SHARE ? SLOW_INTERVAL : SLOWEST_INTERVAL;
}

static struct weight weigh_timer(struct thread *thread, uint64_t cpu, bool after_syscall)
{
	struct sampler *sampler = &thread->sampler;
	const uint64_t ran = excess(cpu, sampler->cpu_at_timer);
	const uint64_t system = system_time();
	const uint64_t in_kernel = smaller(excess(system, sampler->system_at_timer), 2 * ran);
	const bool alone = !has_perf(thread);
	const bool every_tick = sampler->interval <= every_tick_interval();
	struct weight weight = { 0, !alone || (every_tick ? in_kernel > 0 : after_syscall) };

	sampler->cpu_at_timer = cpu;
	sampler->system_at_timer = system;
	sampler->kernel_share = (sampler->kernel_share * KERNEL_MEMORY + (float)in_kernel) /
				(float)(KERNEL_MEMORY + ran);
	/* The first also stands for the threads that ended before any tick came. */
	sampler->unplaced += !alone ? in_kernel :
			     sampler->is_first ?
				      larger(ran, runtime.plan->tick) :
				      excess(cpu, larger(cpu - ran, sampler->cpu_at_perf));
	sampler->is_first = false;
	note_faults(sampler, ran, every_tick, in_kernel && !after_syscall);
	if (alone || after_syscall || (every_tick && in_kernel)) {
		weight.time = sampler->unplaced;
		sampler->unplaced = 0;
	}

	const uint64_t interval = interval_for(sampler, alone);

	sampler->is_resting = !is_sampling();
	if (interval != sampler->interval)
		set_interval(sampler, interval, interval);
	return weight;
}

struct weight sampler_weigh(struct thread *thread, enum signal_source source, bool after_syscall)
{
	const uint64_t cpu = kernel_clock(CLOCK_THREAD_CPUTIME_ID);

	if (source == SOURCE_TIMER)
		return weigh_timer(thread, cpu, after_syscall);

	thread->sampler.cpu_at_perf = cpu;

	const uint64_t period = runtime.plan->period;
	const uint64_t skipped = atomic_exchange(&thread->slot->skipped, 0);

	return (struct weight){ smaller(excess(cpu, thread->sampler.cpu_at_return),
					period + smaller(skipped, period)),
				false };
}

void sampler_resume(struct thread *thread)
{
	struct sampler *sampler = &thread->sampler;

	sampler->is_resting = false;
	sampler->cpu_at_timer = kernel_clock(CLOCK_THREAD_CPUTIME_ID);
	sampler->system_at_timer = system_time();
	if (sampler->timer >= 0)
		set_interval(sampler, runtime.plan->period, runtime.plan->period);
}

uint64_t sampler_period(const struct thread *thread)
{
	return larger(runtime.plan->period, has_perf(thread) ? 0 : runtime.plan->tick);
}

void sampler_skip_pause(struct thread *thread, uint64_t cpu_at_timer, uint64_t pause)
{
	thread->sampler.cpu_at_timer = cpu_at_timer + pause;
	thread->sampler.cpu_at_return = thread->cpu_mark;
}
