"""Keeps deep recursion from overflowing a stack, and lets Ctrl-C into long loops."""

cimport cython
from cpython.object cimport PyObject
from cpython.pythread cimport PyThread_get_thread_ident


cdef extern from "stack.h":
    char* merc_stack_end()
    size_t merc_address_space()
    void merc_add_frames(int frames)
    int PyThreadState_SetAsyncExc(unsigned long thread, PyObject* exception)

cdef enum:
    MARGIN = 49152       # bytes left for the Python code that a kernel calls at its deepest
    FRAME_BYTES = 512    # the most stack that a Python frame takes
    USUAL_FRAMES = 1000  # that a new thread may have anyway
    NO_THREAD = 0

# The interpreter handles signals and switches threads on entering a Python function.
cdef object enter_interpreter = eval("lambda: None", {})


cdef char* stack_floor() noexcept:
    return merc_stack_end() + MARGIN


cdef int poll() except -1:
    enter_interpreter()
    return 0


cpdef Py_ssize_t room_for_frames() noexcept:
    """How many more Python frames this thread's stack is sure to hold."""
    cdef char here = 0
    return (<Py_ssize_t>&here - <Py_ssize_t>stack_floor()) // FRAME_BYTES


def address_space():
    """The most bytes that this process may map."""
    return merc_address_space()


@cython.final
cdef class Job:
    """Work that one thread does while another waits for the lock `busy`.

    This is compiled code because an interrupt can arrive anywhere in Python code, even in a `finally`.
    """
    cdef object work, busy
    cdef unsigned long thread  # while the work runs
    cdef bint is_cancelled
    cdef readonly bint is_done
    cdef readonly object result
    cdef public object failure

    def __cinit__(self, work, busy):
        self.work = work
        self.busy = busy

    def run(self):
        """Do the work, with as many Python frames as this thread's stack has room for, and release the lock."""
        cdef int frames = room_for_frames() - USUAL_FRAMES
        merc_add_frames(frames)
        self.thread = PyThread_get_thread_ident()
        try:
            if self.is_cancelled:
                raise KeyboardInterrupt
            self.result = self.work()
            poll()  # for an interrupt that the work has not seen
        except BaseException as failure:
            self.failure = failure
        self.thread = NO_THREAD
        self.work = None
        self.is_done = True
        merc_add_frames(-frames)
        self.busy.release()

    def interrupt(self):
        """Raise KeyboardInterrupt in the work. False if it is too late for that."""
        self.is_cancelled = True
        if self.thread != NO_THREAD:
            PyThreadState_SetAsyncExc(self.thread, <PyObject*>KeyboardInterrupt)
        return not self.is_done
