/* What the engine needs of its host. The engine is signal/, clock/ and the files of this folder
 * that the Makefile lists. One host is glibc, which loads us as a library. The other is bare/, for
 * programs that cannot load one.
 *
 * A host calls the engine at each thread's start, wait and wake. It supplies the functions of
 * tests/system/signal-safe.txt, module_find(), signals_take(), and in its header:
 *
 *   this_thread, host_set_thread()   the calling thread's state, or NULL
 *   host_lane(), host_set_lane()     in bytes, from lane 0 of the counters to the caller's
 *   host_lane_place()                for coz_arena
 *   host_note_haste()                until which total delay the caller may pass events by
 *   host_is_alone()                  whether the process surely has one thread
 *   host_is_unloading()              whether a library may be unmapped at any moment
 *   host_stack_end()                 of the main thread
 *   host_step_without_cfi()          as arch_step_without_cfi()
 *   host_takes_visit()               whether it has dealt with a trampoline's action itself; it
 *                                    may correct the visit's site
 *   struct host_thread, HOST_SIGNAL, HOST_PLAN_SIZE, HOST_IS_BARE and HOST_CALLS
 */
#ifndef COZ_RUNTIME_HOST_H
#define COZ_RUNTIME_HOST_H

#include "runtime/arch.h"

struct thread;
struct visit;

#ifdef COZ_BARE
#include "runtime/bare/host.h"
#else
#include "runtime/glibc/host.h"
#endif

#endif
