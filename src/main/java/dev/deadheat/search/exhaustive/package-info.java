/** Runs every order of a small test, with partial-order reduction. */
@NullMarked
package dev.deadheat.search.exhaustive;

import org.jspecify.annotations.NullMarked;
