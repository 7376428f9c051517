/** Turns the events of runs into pairs of conflicting accesses. */
@NullMarked
package dev.deadheat.analysis.races;

import org.jspecify.annotations.NullMarked;
