// Two threads race on members of C++ objects, some of which the standard library keeps.
#include <array>
#include <list>
#include <memory>
#include <pthread.h>
#include <vector>

#define APART __attribute__((noinline))

namespace shop {
struct Item {
    long id = 0, stock = 0;
};
struct Offer : Item {
    long price = 0;
    virtual ~Offer() = default;
};
struct Till {
    long opened = 0;
    mutable long sum = 0;
    APART void add() const volatile { sum = 1; }
};
std::array<Item, 3> shelf;
}

using namespace shop;
Item *offer;
std::shared_ptr<Till> till;
std::vector<Item> items;
std::list<Item> orders;

inline __attribute__((always_inline)) void sell(Item &item) {
    item.stock = 1; // inlined
}

APART void in_array() { sell(shelf[2]); }
APART void in_base_class() { offer->stock = 1; }
APART void in_vector() { items[1].id = 1; }
APART void in_list() { orders.front().id = 1; }

void *work(void *) {
    in_array();
    in_base_class();
    in_vector();
    in_list();
    till->add();
    return nullptr;
}

int main() {
    offer = new Offer;
    till = std::make_shared<Till>();
    items.resize(3);
    orders.emplace_back();
    pthread_t thread;
    pthread_create(&thread, nullptr, work, nullptr);
    work(nullptr);
    return pthread_join(thread, nullptr);
}
