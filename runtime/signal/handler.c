#include "runtime/signal/handler.h"

#include "runtime/clock/absence.h"
#include "runtime/clock/delay.h"
#include "runtime/clock/steps.h"
#include "runtime/clock/waits.h"
#include "runtime/signal/guarded.h"
#include "runtime/signal/patches.h"
#include "runtime/signal/pointers.h"
#include "runtime/signal/record.h"
#include "runtime/signal/release.h"
#include "runtime/signal/sampler.h"
#include "runtime/signal/stage.h"
#include "runtime/signal/stand_ins.h"
#include "runtime/signal/unwind.h"

#include <errno.h>

/* A call that has burnt this much CPU is no longer treated as a wait: the
 * program may have left it by longjmp. */
#define LONGEST_CALL MILLISECONDS(20)

enum { SAMPLES_IN_A_HURRY = 8 };

struct sigaction program_actions[NSIG];

bool program_handles(int number)
{
	const sighandler_t handler = program_actions[number].sa_handler;

	return handler != SIG_DFL && handler != SIG_IGN;
}

uint64_t signals_kept_open(void)
{
	const bool is_of_use =
		(runtime.is_attached || HOST_IS_BARE) && program_handles(HOST_SIGNAL);

	return is_of_use || runtime.host == COZ_HOST_GO ? 0 : runtime.signals;
}

void signal_let_in(void)
{
	if (atomic_exchange(&runtime.holds_signal, false))
		SYSCALL(tgkill, runtime.pid, SYSCALL(gettid, 0), HOST_SIGNAL);
}

static void forward_to_program(int number, siginfo_t *info, ucontext_t *context)
{
	const struct sigaction action = program_actions[number];
	sigset_t mask;

	if (!program_handles(number))
		return;
	if (action.sa_flags & SA_RESETHAND)
		program_actions[number].sa_handler = SIG_DFL;
	sigorset(&mask, &context->uc_sigmask, &action.sa_mask);
	if (!(action.sa_flags & SA_NODEFER))
		sigaddset(&mask, number);
	/* A fault in the handler of faults must still be fatal. */
	mask.__val[0] &= ~(runtime.signals & FAULTS & ~(SIGNAL_BIT(number) & MEMORY_FAULTS));
	SYSCALL(rt_sigprocmask, SIG_SETMASK, &mask, 0, 8);
	run_handler(action.sa_sigaction, number, info, context);
}

/* Ours is never really blocked, so the kernel may have chosen a thread that believes it is. */
static void hand_on_signal(void)
{
	for (const struct thread *thread = runtime.threads; thread; thread = thread->next)
		if (LOAD(thread->tid) && thread != this_thread &&
		    (thread->awaits_signal ||
		     !(thread->believed_blocked & SIGNAL_BIT(HOST_SIGNAL))) &&
		    SYSCALL(tgkill, runtime.pid, LOAD(thread->tid), HOST_SIGNAL) == 0)
			return;
	runtime.holds_signal = true;
}

/* It is blocked only now, or the wait could take a sample for the program's signal. */
static void keep_for_wait(ucontext_t *context)
{
	sigaddset(&context->uc_sigmask, HOST_SIGNAL);
	SYSCALL(tgkill, runtime.pid, SYSCALL(gettid, 0), HOST_SIGNAL);
}

/* A guard that has not moved for a whole period was left behind by a longjmp. */
static bool guard_is_held(struct thread *thread)
{
	const uint32_t guard = thread->guard;
	const bool moved = guard != thread->guard_last_seen;

	thread->guard_last_seen = guard;
	return guard && (moved || wall_time() - thread->wall_mark < SECONDS(1));
}

static void take_sample(struct thread *thread, const ucontext_t *context, struct weight weight)
{
	struct coz_core *core = this_core();
	const uint64_t began = wall_time(), unaccounted = absence_guess_run(thread, core, began);
	struct registers registers;

	arch_registers_from_signal(&registers, context);

	const uint32_t depth = unwind(&registers, thread->frames);

	if (runtime.plan->is_traced) {
		const struct ledger ledger = delay_ledger(thread, wall_time());

		ledger_trace(&thread->account, &ledger, COZ_EVENT_UNWOUND, ledger.now - began);
	}

	steps_recall(thread);
	step_note_signal(thread, unaccounted, wall_time() - began);

	const struct coz_stage stage = stage_of(thread, COZ_SAMPLE_RUNNING);
	const bool spinning = stack_is_spinning(thread, depth);

	record_sample(thread, depth, stage, weight);
	core->selected_samples +=
		step_add_sample(thread, (struct step_sample){ thread->frames, depth, stage,
							      weight.time, spinning });
	if (spinning)
		delay_note_spin(thread, weight.time);
	GROW(thread->slot->samples, 1);
	core->samples++;
}

static void pause_in_handler(struct thread *thread, struct ledger *ledger)
{
	const uint64_t cpu = thread->cpu_mark, ours = SIGNAL_BIT(HOST_SIGNAL);
	const uint64_t cpu_at_timer = thread->sampler.cpu_at_timer;

	/* Signals that fall due now cost nothing, as they are part of the pause. */
	SYSCALL(rt_sigprocmask, SIG_UNBLOCK, &ours, 0, sizeof ours);
	delay_pay(thread, ledger);
	SYSCALL(rt_sigprocmask, SIG_BLOCK, &ours, 0, sizeof ours);
	delay_count_signals(thread, ledger, thread->cpu_mark - cpu);
	sampler_skip_pause(thread, cpu_at_timer, thread->cpu_mark - cpu);
}

static void catch_up(struct thread *thread)
{
	if (thread->in_call &&
	    excess(kernel_clock(CLOCK_THREAD_CPUTIME_ID), thread->cpu_mark) < LONGEST_CALL)
		return;
	thread->in_call = false;

	struct ledger ledger = delay_ledger(thread, wall_time());

	wait_resolve_poll(thread, 0);
	delay_account(thread, &ledger, STRETCH_UNTIL_SIGNAL);
	if (ledger_debt(&thread->account, &ledger))
		pause_in_handler(thread, &ledger);
	delay_forecast(thread, &ledger);
}

static void sample(struct thread *thread, enum signal_source source, const ucontext_t *context)
{
	struct weight weight = sampler_weigh(thread, source, arch_returns_from_syscall(context));

	/* A sample that falls in a pause is dropped, with its weight. */
	thread->signals++;
	if (guard_is_held(thread) || !is_sampling())
		return;
	guard_take(thread);
	if (weight.time > 0) {
		weight.time += thread->stolen;
		take_sample(thread, context, weight);
		thread->stolen = 0;
	}
	/* Untimed locks are not counted, so now and then it has to show again that it hurries. */
	if (LOAD(thread->slot->samples) % SAMPLES_IN_A_HURRY == 0)
		thread->hurried = false;
	thread->operations = 0;
	patches_catch_up();
	catch_up(thread);
	guard_drop(thread);
}

/* A thread that was adopted inside a handler lost ours when that returned. */
static void keep_signal_stack(const struct thread *thread, ucontext_t *context)
{
	if (context->uc_stack.ss_size == 0 && runtime.host != COZ_HOST_GO)
		context->uc_stack = thread->signal_stack;
}

void handle_signal(int number, siginfo_t *info, void *context)
{
	const enum signal_source source = sampler_source(info);
	struct thread *thread = runtime.is_released ? NULL : this_thread;

	if (source == SOURCE_PROGRAM) {
		if (HOST_IS_BARE && thread && thread->awaits_signal)
			keep_for_wait(context);
		else if (thread && (thread->believed_blocked & SIGNAL_BIT(HOST_SIGNAL)))
			hand_on_signal();
		else
			forward_to_program(number, info, context);
		return;
	}

	if (runtime.is_confined)
		return;

	const int saved_errno = errno;

	arch_disable_float_traps();
	if (runtime.plan->debugged)
		runtime.shared->interrupted[arch_pc(context) % COZ_INTERRUPTIONS] =
			arch_pc(context);
	if (!LOAD(runtime.plan->sampling))
		patches_remove_unwanted();
	if (!controller_lives()) {
		if (runtime.is_attached)
			release_process();
		else if (thread)
			sampler_stop(thread);
	} else if (thread &&
		   (source != SOURCE_TIMER || info->si_timerid == thread->sampler.timer)) {
		/* A thread that began during an attach may have been given a second timer. */
		keep_signal_stack(thread, context);
		sample(thread, source, context);
	}
	errno = saved_errno;
}

void handle_fault(int number, siginfo_t *info, void *context)
{
	const sighandler_t wanted = program_actions[number].sa_handler;
	const bool is_fault = info->si_code > 0;

	if (number == SIGTRAP ? info->si_code == ARCH_TRAP_CODE && patches_divert_trap(context) :
				is_fault && guarded_recover(context))
		return;
	if (wanted == SIG_DFL || (wanted == SIG_IGN && is_fault)) {
		/* It is fatal, and arrives again when this handler returns. A bad access does so by
		 * itself. */
		SYSCALL(rt_sigaction, number, (uint64_t[4]){ 0 }, 0, 8);
		if (number == SIGTRAP ||
		    (info->si_code != SEGV_MAPERR && info->si_code != SEGV_ACCERR))
			SYSCALL(rt_tgsigqueueinfo, SYSCALL(getpid, 0), SYSCALL(gettid, 0), number,
				info);
	} else {
		/* The program's handler runs with it blocked, and may never return. */
		if (number != SIGTRAP)
			pointers_distrust_handlers();
		forward_to_program(number, info, context);
	}
}
