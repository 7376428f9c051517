/** Describes sites by their source, and finds them again in another build. */
@NullMarked
package dev.deadheat.binary.anchors;

import org.jspecify.annotations.NullMarked;
