/* Hints for arrays that are too large for the caches. Where the system takes none, they do nothing. */
#pragma once
#include <cstddef>
#include <cstdint>
#include <vector>
#ifdef __linux__
#include <sys/mman.h>
#endif

inline void prefetch(const void *address) {
#ifdef __GNUC__
    __builtin_prefetch(address);
    __asm__ volatile("");  // or GCC drops the call of a function that does nothing else
#endif
}

/* For memory that is not yet touched, and will be in full: saves most of the page faults and address translations. */
inline void prefer_huge_pages(const void *start, std::size_t bytes) {
#ifdef MADV_HUGEPAGE
    if (bytes >= (std::size_t(1) << 21)) {
        std::uintptr_t page = reinterpret_cast<std::uintptr_t>(start) & ~std::uintptr_t(4095);
        madvise(reinterpret_cast<void *>(page), reinterpret_cast<std::uintptr_t>(start) + bytes - page, MADV_HUGEPAGE);
    }
#endif
}

template <class Item> void reserve_large(std::vector<Item> &items, std::size_t count) {
    if (count > items.capacity()) {
        items.reserve(count);
        prefer_huge_pages(items.data(), count * sizeof(Item));
    }
}

inline void fill_large(std::vector<int> &items, std::size_t count, int value) {
    reserve_large(items, count);
    items.assign(count, value);
}
