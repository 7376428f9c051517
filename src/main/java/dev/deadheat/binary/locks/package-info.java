/**
 * Finds lock and unlock functions in machine code, without symbols. {@link
 * dev.deadheat.binary.locks.LockFinder} gives the overview.
 */
@NullMarked
package dev.deadheat.binary.locks;

import org.jspecify.annotations.NullMarked;
