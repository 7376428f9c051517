// The C++ library's own weak atomics: waits on a narrow atomic, latches, barriers and stop tokens.
// expect: nothing
// flags: -std=c++20
#include <atomic>
#include <barrier>
#include <cassert>
#include <condition_variable>
#include <latch>
#include <memory>
#include <mutex>
#include <stop_token>
#include <thread>

int main() {
    std::atomic<bool> go{false};
    std::latch filled(2);
    std::barrier<> round(2);
    std::mutex lock;
    std::condition_variable_any never;
    int parts[2] = {}, input = 0, stopped = 0;
    auto shared = std::make_shared<int>(3);
    auto work = [&, weak = std::weak_ptr<int>(shared)](int me) {
        go.wait(false, std::memory_order_acquire);
        if (auto held = weak.lock()) assert(*held == 3);
        for (int i = 1; i <= 2; i++) {
            parts[me] = input * i;
            round.arrive_and_wait();
            assert(parts[!me] == input * i);
            round.arrive_and_wait();
        }
        filled.count_down();
    };
    std::jthread a(work, 0), b(work, 1);
    std::jthread waiter([&](std::stop_token stop) {
        std::stop_callback note(stop, [&] { stopped = 1; });
        std::unique_lock hold(lock);
        never.wait(hold, stop, [] { return false; });
    });
    input = 7;
    go.store(true, std::memory_order_release);
    go.notify_all();
    shared.reset();
    filled.wait();
    assert(parts[0] + parts[1] == 28);
    waiter.request_stop();
    waiter.join();
    return stopped > 1;
}
