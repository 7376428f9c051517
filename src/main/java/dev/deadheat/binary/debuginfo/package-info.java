/** Source lines, variables and types, from debug information. */
@NullMarked
package dev.deadheat.binary.debuginfo;

import org.jspecify.annotations.NullMarked;
