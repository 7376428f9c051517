// Double-checked locking whose first look has no acquire. Unoptimised, both loads share one site.
// expect: abort
// flags: -O0
#include <atomic>
#include <cassert>
#include <mutex>
#include <string>
#include <thread>

struct Settings {
    std::string name = "a name that is too long to lie in the string itself";
    int port = 80;
};

std::atomic<Settings *> instance;
std::mutex making;

Settings *get() {
    Settings *found = instance.load(std::memory_order_relaxed); // WEAK acquire
    if (found) return found;
    std::lock_guard<std::mutex> hold(making);
    found = instance.load(std::memory_order_relaxed);
    if (!found) instance.store(found = new Settings, std::memory_order_release);
    return found;
}

void use() {
    assert(get()->port == 80);
}

int main() {
    std::thread other(use);
    use();
    other.join();
}
