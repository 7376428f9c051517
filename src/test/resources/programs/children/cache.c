// A Python extension whose functions release the GIL, and then race unless LOCKED is defined.
#include <Python.h>
#include <pthread.h>

#ifdef LOCKED
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
#define ENTER pthread_mutex_lock(&lock)
#define LEAVE pthread_mutex_unlock(&lock)
#else
#define ENTER
#define LEAVE
#endif

static long value = 42, *entry = &value;

static PyObject *look_up(PyObject *module, PyObject *unused) {
    long found = 0;
    Py_BEGIN_ALLOW_THREADS;
    ENTER;
    if (entry) found = *entry;
    LEAVE;
    Py_END_ALLOW_THREADS;
    return PyLong_FromLong(found);
}

static PyObject *evict(PyObject *module, PyObject *unused) {
    Py_BEGIN_ALLOW_THREADS;
    ENTER;
    entry = NULL;
    LEAVE;
    Py_END_ALLOW_THREADS;
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {{"look_up", look_up, METH_NOARGS}, {"evict", evict, METH_NOARGS}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "cache", NULL, -1, functions};

PyMODINIT_FUNC PyInit_cache(void) { return PyModule_Create(&definition); }
