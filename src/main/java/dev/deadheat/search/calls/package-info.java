/** CONZZER's search: covers new pairs of concurrent calls. */
@NullMarked
package dev.deadheat.search.calls;

import org.jspecify.annotations.NullMarked;
