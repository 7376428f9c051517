// Atomic loads and stores of C++ that compile to plain moves.
#include <atomic>
#include <memory>
#include <thread>

static std::atomic<bool> done;
static std::atomic<double> share;
static std::atomic<const char *> phase;

int main() {
    auto count = std::make_unique<std::atomic<int>>(0);
    std::thread worker([&] {
        count->store(count->load(std::memory_order_relaxed) + 1, std::memory_order_release);
        share.store(0.5, std::memory_order_relaxed);
        phase.store("working", std::memory_order_release);
        done.store(true, std::memory_order_release);
    });
    volatile double seen = *count + share + (phase == nullptr);
    if (done) seen = 0;
    worker.join();
}
