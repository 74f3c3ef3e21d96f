cdef extern from "merc/_core/engine/threads.h" nogil:
    T load_acquire[T](const T* place)
    void store_release[T](T* place, T value)
    void prefetch(const void* place)

    cdef cppclass SpinLock:
        void lock()
        void unlock()

    cdef cppclass Monitor:
        void lock()
        void unlock()
        void notify_all()
        void wait()  # while it is locked
