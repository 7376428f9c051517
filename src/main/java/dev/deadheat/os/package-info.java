/** Processes, scratch folders and the environment. */
@NullMarked
package dev.deadheat.os;

import org.jspecify.annotations.NullMarked;
