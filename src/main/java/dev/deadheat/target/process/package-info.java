/** Runs a program that has the probe in it, through its fork server. */
@NullMarked
package dev.deadheat.target.process;

import org.jspecify.annotations.NullMarked;
