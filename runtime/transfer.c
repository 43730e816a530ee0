#include "runtime/transfer.h"

#include "runtime/clock/steps.h"

struct transfer transfer_begin(struct thread *thread, uintptr_t site, int descriptor,
			       enum direction direction)
{
	if (!thread ||
	    (!thread->poll_blocked && channel_leads_outside(descriptor, thread->wall_mark)))
		return (struct transfer){ 0 };

	const struct channel channel = channel_of(descriptor, thread->wall_mark);
	const uint64_t key = direction == IN ? channel.incoming : ~channel.outgoing;
	const uint64_t wake_key = direction == IN ? ~channel.incoming : channel.outgoing;
	const bool keyed = channel.kind >= CHANNEL_LOCAL;
	struct transfer transfer = { .end = WAIT_CHANNEL,
				     .key = keyed && !channel.never_blocks ? key : 0 };

	if (keyed && thread->poll_blocked) {
		guard_take(thread);
		wait_resolve_poll(thread, key);
		guard_drop(thread);
	}
	if (channel_wonders(descriptor))
		channel_note_other_end(descriptor, wait_has_stamp(key));
	/* Such a read neither waits nor hands anything on, but for room in a full buffer. */
	if (channel.never_blocks && direction == IN) {
		wait_wake(thread, site, wake_key);
		return transfer;
	}
	transfer.wait = wait_begin(thread, site, keyed ? wake_key : 0);
	if (keyed && direction == OUT)
		wait_note_sending(&transfer.wait);
	if (channel.kind == CHANNEL_LOCAL && direction == OUT)
		wait_stamp(&transfer.wait, wait_event_key());
	if (channel.kind == CHANNEL_FILE)
		transfer.end = WAIT_DISK;
	else if (channel.kind == CHANNEL_CLIENT &&
		 channel_awaits_reply(descriptor, direction == OUT))
		transfer.end = WAIT_REPLY;
	return transfer;
}

void transfer_stamp_destination(const struct transfer *transfer, const struct sockaddr *to,
				socklen_t length)
{
	if (transfer->wait.thread)
		wait_stamp(&transfer->wait, channel_address_key(to, length));
}

void transfer_note_pipe(struct thread *thread, const int ends[static 2])
{
	if (!thread)
		return;
	channel_forget(ends[0]);
	channel_forget(ends[1]);
	wait_wake(thread, SITE_UNKNOWN, channel_of(ends[1], thread->wall_mark).outgoing);
}

void transfer_note_close(struct thread *thread, uintptr_t site, int descriptor)
{
	if (thread && delay_may_be_owed(thread))
		wait_wake(thread, site, channel_of(descriptor, thread->wall_mark).outgoing);
}
