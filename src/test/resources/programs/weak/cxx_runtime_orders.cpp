// Statics, call_once, futures, exceptions, shared pointers and reused stacks, beside a relaxed counter.
// expect: nothing
#include <atomic>
#include <cassert>
#include <future>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <thread>

std::atomic<int> calls, finished;
std::once_flag once;
int set_once;

int count() { return calls.fetch_add(1, std::memory_order_relaxed); }

struct Table {
    int first = 1;
    Table() { count(); }
};

void use(std::shared_ptr<int> shared) {
    count();
    static Table table;
    std::call_once(once, [] { set_once = 1, count(); });
    assert(table.first + set_once + *shared == 3);
    count();
}

__attribute__((noinline)) void fill(volatile int *local) { *local = 1; }

void run_detached() {
    int local;
    count();
    fill(&local);
    finished.fetch_add(1, std::memory_order_relaxed);
}

int main() {
    auto shared = std::make_shared<int>(1);
    std::thread a(use, shared);
    std::thread b(use, std::move(shared));
    auto failed = std::async(std::launch::async, [] {
        count();
        throw std::runtime_error("no");
    });
    try {
        failed.get();
    } catch (const std::exception &error) {
        assert(error.what()[0] == 'n' && count() > 0);
    }
    a.join();
    b.join();
    for (int i = 1; i <= 2; i++) {
        std::thread(run_detached).detach();
        while (finished.load(std::memory_order_relaxed) < i) std::this_thread::yield();
    }
}
