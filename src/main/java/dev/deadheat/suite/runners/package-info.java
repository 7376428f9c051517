/** The tools that build and list a project's tests. */
@NullMarked
package dev.deadheat.suite.runners;

import org.jspecify.annotations.NullMarked;
