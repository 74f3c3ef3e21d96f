from cpython.object cimport PyObject


cdef extern from "stack.h":
    char* merc_stack_end()
    void merc_add_frames(int frames)
    int PyThreadState_SetAsyncExc(unsigned long thread, PyObject* exception)

cdef enum:
    MARGIN = 49152      # bytes left for the Python code that a kernel calls at its deepest
    FRAME_BYTES = 512   # the most stack that a Python frame takes

# The interpreter handles signals and switches threads on entering a Python function.
cdef object enter_interpreter = eval("lambda: None", {})


cdef char* stack_floor() noexcept:
    return merc_stack_end() + MARGIN


cdef int poll() except -1:
    enter_interpreter()
    return 0


def call_with_whole_stack(function):
    """Call `function` with as many Python frames as this thread's stack has room for."""
    cdef char here = 0
    cdef int frames = (<Py_ssize_t>&here - <Py_ssize_t>stack_floor()) // FRAME_BYTES - 1000
    if frames < 0:
        raise RecursionError
    merc_add_frames(frames)
    try:
        return function()
    finally:
        merc_add_frames(-frames)


def interrupt(unsigned long thread):
    """Raise KeyboardInterrupt in another thread."""
    PyThreadState_SetAsyncExc(thread, <PyObject*>KeyboardInterrupt)
