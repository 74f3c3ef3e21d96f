/* An array of integers that frees itself. memory.pxd grows it. */
#pragma once
#include <Python.h>
#include <cstdlib>

struct Ints {
    int *data = nullptr;
    Py_ssize_t size = 0;
    Py_ssize_t capacity = 0;

    Ints() = default;
    Ints(const Ints &) = delete;
    Ints &operator=(const Ints &) = delete;
    ~Ints() { std::free(data); }
};
