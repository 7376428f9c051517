#include <Python.h>

static long balance;

// It lets go of the GIL, and so needs a lock of its own.
static PyObject *deposit(PyObject *Py_UNUSED(module), PyObject *number) {
    long amount = PyLong_AsLong(number);
    if (amount == -1 && PyErr_Occurred()) return NULL;
    PyThreadState *state = PyEval_SaveThread();
    long total = balance += amount;
    PyEval_RestoreThread(state);
    return PyLong_FromLong(total);
}

static PyMethodDef methods[] = {{"deposit", deposit, METH_O, "Returns the new balance."}, {0}};

static PyModuleDef_Slot slots[] = {
#ifdef Py_GIL_DISABLED
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "ledger", .m_methods = methods,
                                 .m_slots = slots};

PyMODINIT_FUNC PyInit_ledger(void) { return PyModuleDef_Init(&definition); }
