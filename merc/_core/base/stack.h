/* What neither Python nor Cython offers portably: the end of this thread's stack, and its own recursion budget. */
#include <Python.h>

#ifdef _WIN32
#include <windows.h>
#else
#include <pthread.h>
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

/* sys.setrecursionlimit would change every thread. */
static void merc_add_frames(int frames) {
    PyThreadState *state = PyThreadState_Get();
#if PY_VERSION_HEX < 0x030C0000
    state->recursion_remaining += frames;
    state->recursion_limit += frames;
#else
    state->py_recursion_remaining += frames;
    state->py_recursion_limit += frames;
#if PY_VERSION_HEX < 0x030E0000
    state->c_recursion_remaining += frames;
#endif
#endif
}
