// There is no data race here, but two transfers take the same locks in opposite orders.
// expect: deadlock
// races: none
#include <mutex>
#include <thread>

struct Account {
    std::mutex lock;
    int balance = 100;
};

static void transfer(Account &from, Account &to) {
    std::lock_guard<std::mutex> first(from.lock);
    std::lock_guard<std::mutex> second(to.lock);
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
