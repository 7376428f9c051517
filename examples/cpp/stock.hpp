#pragma once

#include <mutex>

class Stock {
  public:
    explicit Stock(int items) : items_(items) {}

    int left() {
        std::lock_guard<std::mutex> hold(mutex_);
        return items_;
    }

    // Every access is locked, so there is no data race. But the check may be out of date.
    bool sell() {
        if (left() == 0) return false;
        std::lock_guard<std::mutex> hold(mutex_);
        items_--;
        return true;
    }

  private:
    std::mutex mutex_;
    int items_;
};
