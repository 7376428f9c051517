/** The records that every other package speaks in. */
@NullMarked
package dev.deadheat.model;

import org.jspecify.annotations.NullMarked;
