// A static condition is destroyed at exit. If a detached thread waits on it, glibc waits for ever.
// expect: deadlock
// says: waits to destroy a condition that has waiters
#include <condition_variable>
#include <mutex>
#include <thread>

static std::mutex lock;
static std::condition_variable wanted;
static bool stopping;

int main() {
    std::thread worker([] {
        std::unique_lock<std::mutex> held(lock);
        wanted.wait(held, [] { return stopping; });
    });
#ifdef CORRECTED
    {
        std::lock_guard<std::mutex> guard(lock);
        stopping = true;
    }
    wanted.notify_all();
    worker.join();
#else
    worker.detach();
#endif
}
