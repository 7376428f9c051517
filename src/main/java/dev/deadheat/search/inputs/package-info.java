/** Chooses the inputs of a fuzzed program. */
@NullMarked
package dev.deadheat.search.inputs;

import org.jspecify.annotations.NullMarked;
