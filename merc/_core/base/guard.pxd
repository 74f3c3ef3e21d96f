# Keeps recursive and long-running kernels from crashing or freezing their process.

# Cython adds a traceback entry for each C frame that an exception leaves: gigabytes when the large stack overflows.
# Its handlers need one entry, so only the first is kept.
cdef extern from *:
    """
    static inline int merc_first_traceback_entry(PyFrameObject *frame) {
        PyObject *type, *value, *traceback;
        PyErr_Fetch(&type, &value, &traceback);
        PyErr_Restore(type, value, traceback);
        return traceback ? 0 : PyTraceBack_Here(frame);
    }
    #define PyTraceBack_Here merc_first_traceback_entry
    """

# The lowest stack address that a kernel may use in this thread.
cdef char* stack_floor() noexcept

# Lets signal handlers and other threads run. Long loops call it every few milliseconds.
cdef int poll() except -1


cdef inline int descend(char* floor) except -1:
    # Every recursive kernel function starts with this.
    cdef char here = 0
    if <size_t>&here < <size_t>floor:
        raise RecursionError
    return 0
