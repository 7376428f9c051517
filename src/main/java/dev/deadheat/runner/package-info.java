/** What runs a plan, whatever the kind of program. */
@NullMarked
package dev.deadheat.runner;

import org.jspecify.annotations.NullMarked;
