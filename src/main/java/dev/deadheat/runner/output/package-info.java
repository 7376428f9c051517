/** Reads what test frameworks print of a failure. */
@NullMarked
package dev.deadheat.runner.output;

import org.jspecify.annotations.NullMarked;
