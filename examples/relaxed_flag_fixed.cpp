// The release store and the acquire load order the write of the port before its read.
// expect: nothing
#include <atomic>
#include <cassert>
#include <thread>

int port;
std::atomic<bool> configured;

void configure() {
    port = 8080;
    configured.store(true, std::memory_order_release);
}

int main() {
    std::thread loader(configure);
    while (!configured.load(std::memory_order_acquire)) std::this_thread::yield();
    assert(port != 0);
    loader.join();
}
