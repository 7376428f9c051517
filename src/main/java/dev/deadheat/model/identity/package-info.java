/** What makes two findings the same bug, though seeds, lines and builds differ. */
@NullMarked
package dev.deadheat.model.identity;

import org.jspecify.annotations.NullMarked;
