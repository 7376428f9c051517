/** Finds the memory orders that are too weak, by running with stronger ones. */
@NullMarked
package dev.deadheat.diagnosis.orders;

import org.jspecify.annotations.NullMarked;
