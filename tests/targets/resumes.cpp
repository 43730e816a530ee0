// A coroutine that is called 200 times, and resumed three times for each call.
#include "target.h"

#include <coroutine>

struct Task {
	struct promise_type {
		Task get_return_object()
		{
			return { std::coroutine_handle<promise_type>::from_promise(*this) };
		}
		std::suspend_always initial_suspend()
		{
			return {};
		}
		std::suspend_always final_suspend() noexcept
		{
			return {};
		}
		void return_void()
		{
		}
		void unhandled_exception()
		{
		}
	};
	std::coroutine_handle<> frame;
};

#ifndef INLINED
NOINLINE
#endif
Task answer(int parts)
{
	while (parts--) {
		WORK(500);
		co_await std::suspend_always{};
	}
}

int main()
{
	for (int i = 0; i < 200; i++) {
		const Task task = answer(2);

		while (!task.frame.done())
			task.frame.resume();
		task.frame.destroy();
	}
}
