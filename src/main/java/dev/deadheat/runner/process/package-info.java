/** Runs a program that has the probe in it, through its fork server. */
@NullMarked
package dev.deadheat.runner.process;

import org.jspecify.annotations.NullMarked;
