// The waiter may see the flag and leave, with the condition, before it is notified.
// expect: use-after-return
#include <condition_variable>
#include <mutex>
#include <thread>

static std::thread worker;

__attribute__((noinline)) static void run_and_wait() {
    std::mutex lock;
    std::condition_variable changed;
    bool done = false;
    worker = std::thread([&] {
        std::unique_lock<std::mutex> held(lock);
        done = true;
#ifndef CORRECTED
        held.unlock();
#endif
        changed.notify_one();
    });
    std::unique_lock<std::mutex> held(lock);
    changed.wait(held, [&] { return done; });
}

int main() {
    run_and_wait();
    worker.join();
}
