// The flag is stored without release. On ARM, a reader that sees it may still see the old port.
// expect: abort
#include <atomic>
#include <cassert>
#include <thread>

int port;
std::atomic<bool> configured;

void configure() {
    port = 8080;                                       // RACE
    configured.store(true, std::memory_order_relaxed); // WEAK release
}

int main() {
    std::thread loader(configure);
    while (!configured.load(std::memory_order_acquire)) std::this_thread::yield();
    assert(port != 0); // RACE
    loader.join();
}
