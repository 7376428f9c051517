/** Rewrites the functions of a module with hooks: bytes in, bytes out. */
@NullMarked
package dev.deadheat.patch;

import org.jspecify.annotations.NullMarked;
