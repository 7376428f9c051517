from setuptools import Extension, setup

setup(name="ledger", py_modules=[], ext_modules=[Extension("ledger", ["ledger.c"])])
