project('stock', 'cpp')

needs = [dependency('doctest'), dependency('threads')]
test('stock', executable('stock_test', 'stock_test.cpp', dependencies: needs))
