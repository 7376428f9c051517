// The end of a timed wait is taken for a notification, unless the time ran out.
// expect: abort
// races: none
// says: after a spurious wake-up
#include <cassert>
#include <condition_variable>
#include <mutex>
#include <thread>

int main() {
    std::mutex lock;
    std::condition_variable changed;
    int *answer = nullptr, value = 42;
    std::unique_lock<std::mutex> held(lock);
    std::thread worker([&] {
        std::lock_guard<std::mutex> guard(lock);
        answer = &value;
        changed.notify_one();
    });
#ifdef CORRECTED
    bool came = changed.wait_for(held, std::chrono::hours(1), [&] { return answer; });
#else
    bool came = changed.wait_for(held, std::chrono::hours(1)) == std::cv_status::no_timeout;
#endif
    assert(!came || answer);
    held.unlock();
    worker.join();
}
