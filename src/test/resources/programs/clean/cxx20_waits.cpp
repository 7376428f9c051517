// C++20's latch, barrier and atomic wait, a shared mutex, and a thread that is asked to stop.
// expect: nothing
// without-source: the library's own atomics may be reported, with no effect
// flags: -std=c++20
#include <atomic>
#include <barrier>
#include <cassert>
#include <latch>
#include <mutex>
#include <shared_mutex>
#include <thread>

int main() {
    std::latch started(2);
    std::barrier<> phase(2);
    std::atomic<int> go{0};
    std::shared_mutex lock;
    int parts[2] = {}, total = 0;
    auto work = [&](int me) {
        started.count_down();
        go.wait(0);
        parts[me] = me + 1;
        phase.arrive_and_wait();
        std::unique_lock writing(lock);
        total += parts[1 - me];
    };
    {
        std::jthread a(work, 0), b(work, 1);
        std::jthread watcher([&](std::stop_token stop) {
            while (!stop.stop_requested()) {
                std::this_thread::sleep_for(std::chrono::milliseconds(100));
                std::shared_lock reading(lock);
                assert(total <= 3);
            }
        });
        started.wait();
        go = 1;
        go.notify_all();
    }
    assert(total == 3);
}
