/** Turns the events of runs into pairs of conflicting accesses. */
@NullMarked
package dev.deadheat.analysis;

import org.jspecify.annotations.NullMarked;
