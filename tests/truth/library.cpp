// A client and a server take turns through the C++ standard library.
#include "truth.h"
#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

enum Side { CLIENT, SERVER };

static std::mutex lock;
static std::condition_variable &changed = *new std::condition_variable; // outlives its waiter
static std::atomic<int> turn{ CLIENT };

static void wake(Side side)
{
	if (is_case("cpp-atomic")) {
		turn = side;
		turn.notify_one();
		return;
	}
	std::lock_guard guard(lock);
	turn = side;
	changed.notify_one();
}

static void await(Side side)
{
	if (is_case("cpp-atomic")) {
		turn.wait(1 - side);
		return;
	}
	std::unique_lock guard(lock);
	changed.wait_for(guard, std::chrono::hours(1), [side] { return turn == side; });
}

static void respond()
{
	WORK(about(target(3000))); /* target: cpp-cond cpp-atomic cpp-async */
}

int main(int argc, char **argv)
{
	truth_start(argc, argv);
	if (!is_case("cpp-async"))
		std::thread([] {
			for (;;) {
				await(SERVER);
				respond();
				wake(CLIENT);
			}
		}).detach();
	do {
		WORK(about(2000));
		if (is_case("cpp-async")) {
			std::async(std::launch::async, respond).get();
		} else {
			wake(SERVER);
			await(CLIENT);
		}
	} while (truth_progress());
	truth_finish();
}
