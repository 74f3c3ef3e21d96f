/* The little that the engine's threads need from C++, in a form that Cython can declare. */
#pragma once
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

template <typename T> inline T load_acquire(const T *place) {
    return reinterpret_cast<const std::atomic<T> *>(place)->load(std::memory_order_acquire);
}

template <typename T> inline void store_release(T *place, T value) {
    reinterpret_cast<std::atomic<T> *>(place)->store(value, std::memory_order_release);
}

inline void prefetch(const void *place) {
#ifdef __GNUC__
    __builtin_prefetch(place);
#endif
}

/* For sections of a few instructions. It has a cache line to itself. */
struct SpinLock {
    std::atomic<bool> held{false};
    char padding[63];

    void lock() {
        while (held.exchange(true, std::memory_order_acquire))
            for (int spins = 0; held.load(std::memory_order_relaxed); spins++)
                if (spins > 200) std::this_thread::yield();
    }
    void unlock() { held.store(false, std::memory_order_release); }
};

/* A lock with a condition. A wait ends by itself in time for Ctrl-C. */
struct Monitor {
    std::mutex mutex;
    std::condition_variable condition;

    void lock() { mutex.lock(); }
    void unlock() { mutex.unlock(); }
    void notify_all() { condition.notify_all(); }
    void wait() {
        std::unique_lock<std::mutex> held(mutex, std::adopt_lock);
        condition.wait_for(held, std::chrono::milliseconds(50));
        held.release();
    }
};
