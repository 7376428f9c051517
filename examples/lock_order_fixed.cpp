// std::lock takes several locks without a deadlock, whatever order it is given them in.
// expect: nothing
#include <mutex>
#include <thread>

struct Account {
    std::mutex lock;
    int balance = 100;
};

static void transfer(Account &from, Account &to) {
    std::lock(from.lock, to.lock);
    std::lock_guard<std::mutex> first(from.lock, std::adopt_lock);
    std::lock_guard<std::mutex> second(to.lock, std::adopt_lock);
    from.balance -= 10;
    to.balance += 10;
}

int main() {
    Account savings, rent;
    std::thread pay([&] { transfer(savings, rent); });
    std::thread refund([&] { transfer(rent, savings); });
    pay.join();
    refund.join();
}
