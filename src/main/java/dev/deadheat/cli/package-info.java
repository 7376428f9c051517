/** The commands and their wiring. */
@NullMarked
package dev.deadheat.cli;

import org.jspecify.annotations.NullMarked;
