/** Puts failures, steps and memory in the words of the source. */
@NullMarked
package dev.deadheat.diagnosis.describe;

import org.jspecify.annotations.NullMarked;
