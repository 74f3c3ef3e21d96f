/* What neither Python nor Cython offers portably: the end of this thread's stack, and its own recursion budget. */
#include <Python.h>

#ifdef _WIN32
#include <windows.h>
#else
#include <pthread.h>
#include <sys/resource.h>
#endif

static char *merc_stack_end(void) {
    static thread_local char *end;
    if (!end) {
#if defined(_WIN32)
        ULONG_PTR low, high;
        GetCurrentThreadStackLimits(&low, &high);
        end = (char *)low;
#elif defined(__APPLE__)
        end = (char *)pthread_get_stackaddr_np(pthread_self()) - pthread_get_stacksize_np(pthread_self());
#else
        char here;
        pthread_attr_t attributes;
        void *low;
        size_t size;
        if (pthread_getattr_np(pthread_self(), &attributes))
            return end = (char *)((size_t)&here - (256 << 10));
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
        /* An unlimited stack must not take all memory. */
        end = (size_t)&here - (size_t)low > (1 << 30) ? (char *)((size_t)&here - (1 << 30)) : (char *)low;
#endif
    }
    return end;
}

/* In bytes, as `ulimit -v` sets it. */
static size_t merc_address_space(void) {
#ifndef _WIN32
    struct rlimit limit;
    if (!getrlimit(RLIMIT_AS, &limit) && limit.rlim_cur < SIZE_MAX)
        return (size_t)limit.rlim_cur;
#endif
    return SIZE_MAX;
}

/* Lets this thread recurse deeper. The public way, sys.setrecursionlimit, would do that for every thread of the host,
 * and let those with a small stack crash. So this writes private fields, but only in the versions of CPython that are
 * known to have them. Any other version keeps its usual limit, past which merc refuses deep input with a message, and
 * tests/test_stack.py fails until that version is added here. */
static void merc_add_frames(int frames) {
#if PY_MAJOR_VERSION == 3 && PY_MINOR_VERSION == 11
    PyThreadState *state = PyThreadState_Get();
    state->recursion_remaining += frames;
    state->recursion_limit += frames;
#elif PY_MAJOR_VERSION == 3 && PY_MINOR_VERSION <= 14
    PyThreadState *state = PyThreadState_Get();
    state->py_recursion_remaining += frames;
    state->py_recursion_limit += frames;
#if PY_MINOR_VERSION <= 13
    state->c_recursion_remaining += frames;
#endif
#endif
}
