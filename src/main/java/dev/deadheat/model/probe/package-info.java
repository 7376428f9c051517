/**
 * The numbers that Java shares with C. The build generates {@code Probe} and {@code Plugin} from
 * the headers; see scripts/lib/generate-constants.
 */
@NullMarked
package dev.deadheat.model.probe;

import org.jspecify.annotations.NullMarked;
