/** What runs a plan, whatever the kind of program. */
@NullMarked
package dev.deadheat.target;

import org.jspecify.annotations.NullMarked;
