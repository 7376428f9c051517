// The pointer is read under the lock, but its object is used after the lock is released.
// expect: use-after-free
#include <memory>
#include <mutex>
#include <thread>

struct Config { int timeout = 30; };
static std::shared_ptr<Config> config = std::make_shared<Config>();
static std::mutex lock;

static Config *current() {
    std::lock_guard<std::mutex> held(lock);
    return config.get();
}

static void reload() {
    std::lock_guard<std::mutex> held(lock);
    config = std::make_shared<Config>();
}

int main() {
    std::thread reloader(reload);
    int timeout = current()->timeout;
    reloader.join();
    return timeout != 30;
}
