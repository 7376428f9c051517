/** Test suites: one hunt of all their tests. */
@NullMarked
package dev.deadheat.suite;

import org.jspecify.annotations.NullMarked;
