/** Finds where a source build may synchronise with no hook. */
@NullMarked
package dev.deadheat.binary.hookless;

import org.jspecify.annotations.NullMarked;
